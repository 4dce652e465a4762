#include "connectors/files/csv_layout.h"

#include <fmt/format.h>
#include <algorithm>
#include <ranges>
#include <set>

#include "connectors/files/csv_splitter.h"
#include "connectors/files/type_guess.h"
#include "core/strings.h"

namespace penstock::files {
namespace {

constexpr size_t kHeadBytes = size_t{1} << 20;
constexpr size_t kHeadRows = 50, kLeastHeadRows = 3;

size_t count_filled(const Names& row) {
  return std::ranges::count_if(row, [](const std::string& cell) { return !trim(cell).empty(); });
}

// The first rows that are not empty, as one delimiter splits them.
struct Head {
  std::string delimiter;
  std::vector<Names> rows;
  std::vector<size_t> offsets;  // of those rows in the file
  bool ends_lines_with_cr = false;

  [[nodiscard]] size_t rows_of_width(size_t width) const { return std::ranges::count(rows, width, &Names::size); }
  [[nodiscard]] size_t usual_width() const {
    const auto frequency = [this](const Names& row) { return std::pair(rows_of_width(row.size()), row.size()); };
    return rows.empty() ? 0 : std::ranges::max_element(rows, {}, frequency)->size();
  }
  // Higher for a delimiter that splits more rows alike, then for one that splits them further.
  [[nodiscard]] std::pair<size_t, size_t> merit() const {
    const size_t width = usual_width() > 1 || rows.empty() ? usual_width() : rows[0].size();
    return {width > 1 ? rows_of_width(width) : 0, width};
  }
};

class Examiner {
 public:
  Examiner(FileSet& files, size_t index)
      : files_(files), options_(files.options()), index_(index), text_(files.open(index)->head(kHeadBytes)) {
    layout_ = {.delimiter = options_.delimiter == "\\t" ? "\t" : options_.delimiter,
               .skipped_lines = options_.skip_rows,
               .has_header = options_.header.value_or(true)};
    // Excel's own way to name the delimiter.
    if (const std::string_view first = first_line(); first.starts_with("sep=") && first.size() == 5) {
      if (layout_.delimiter.empty()) layout_.delimiter = first.substr(4);
      layout_.skipped_lines = std::max<size_t>(layout_.skipped_lines, 1);
    }
    name_ = files.paths()[index].string();
    tabs_expected_ = format_extension(files.paths()[index]) == ".tsv";
  }

  CsvLayout layout() {
    if (first_line().contains('\0')) {
      throw Error(ErrorKind::failed, "the first line holds NUL bytes: this is not UTF-8 text")
          .hint("set encoding, such as utf-16le, or set format");
    }
    const Head head = layout_.delimiter.empty() ? best_head() : read_head(layout_.delimiter);
    layout_.delimiter = head.delimiter;
    // A spreadsheet, which ends its lines with CR, saves the blank rows of a sheet. Others mean a row of NULLs.
    layout_.skips_empty_rows = options_.skip_empty_rows.value_or(head.ends_lines_with_cr);
    layout_.skips_empty_rows |= head.rows.empty();  // there are no columns to put them in
    if (head.rows.empty()) return layout_;
    if (layout_.has_header) {
      take_header(pass_title(head));
    } else {
      layout_.columns.resize(head.rows[0].size());
      if (options_.fields.size() > layout_.columns.size()) {
        throw Error(ErrorKind::failed, fmt::format("fields names {} columns, but the first row has {}",
                                                   options_.fields.size(), layout_.columns.size()));
      }
      std::ranges::transform(options_.fields, layout_.columns.begin(), &FileField::name);
    }
    return layout_;
  }

 private:
  [[nodiscard]] std::string_view first_line() const {
    return std::string_view(text_).substr(0, text_.find_first_of("\r\n"));
  }

  // This forgives rows of any shape. They are only a sample: the real read forgives nothing.
  [[nodiscard]] Head read_head(const std::string& delimiter) const {
    CsvSplitter splitter(files_, index_, delimiter, layout_.skipped_lines, CsvSplitter::Purpose::sample);
    Head head{.delimiter = delimiter};
    for (size_t rows = 0, bytes = 0; rows < kHeadRows && (bytes < kHeadBytes || rows < kLeastHeadRows); ++rows) {
      const auto values = splitter.next_row();
      if (values.empty()) break;
      Names cells;
      for (const CsvSplitter::Value& value : values) bytes += cells.emplace_back(value.text).size();
      if (count_filled(cells) == 0) continue;
      head.rows.push_back(std::move(cells));
      head.offsets.push_back(splitter.row_offset());
    }
    head.ends_lines_with_cr = splitter.ends_lines_with_cr();
    return head;
  }

  [[nodiscard]] Head best_head() const {
    if (tabs_expected_ && text_.contains('\t')) return read_head("\t");
    std::vector<Head> heads;
    for (const char* delimiter : {",", ";", "\t", "|"}) {
      if (text_.contains(delimiter)) heads.push_back(read_head(delimiter));
    }
    std::ranges::stable_sort(heads, std::greater(), &Head::merit);
    if (heads.empty() || heads[0].merit().first == 0) return read_head(tabs_expected_ ? "\t" : ",");
    if (heads.size() > 1 && heads[0].merit() == heads[1].merit()) {
      throw Error(ErrorKind::failed,
                  fmt::format("both {:?} and {:?} could be the delimiter", heads[0].delimiter, heads[1].delimiter))
          .hint("set delimiter");
    }
    const auto spaced = [](const Names& row) {
      return std::ranges::all_of(row | std::views::drop(1),
                                 [](const std::string& cell) { return cell.starts_with(' '); });
    };
    if (heads[0].rows[0].size() > 1 && spaced(heads[0].rows[0])) {
      Head head = read_head(heads[0].delimiter + " ");
      const auto same_cell = [](const std::string& a, const std::string& b) { return trim(a) == trim(b); };
      const auto same_row = [&](const Names& a, const Names& b) { return std::ranges::equal(a, b, same_cell); };
      if (std::ranges::equal(head.rows, heads[0].rows, same_row)) return head;
    }
    return heads[0];
  }

  // A header is as wide as the table and names its columns; a title does not. Some programs leave the first unnamed.
  // Returns the header.
  const Names& pass_title(const Head& head) {
    const size_t width = head.usual_width();
    const auto lines_above = [&](size_t row) { return count_line_ends(files_.open(index_)->head(head.offsets[row])); };
    const auto names_all = [&](const Names& header) {
      for (size_t i = 1; i < width; ++i) {
        const auto filled = [i](const Names& row) { return i < row.size() && !trim(row[i]).empty(); };
        if (!filled(header) && std::ranges::any_of(head.rows, filled)) return false;
      }
      return true;
    };
    const Names& first = head.rows[0];
    if (names_all(first) || (options_.header && first.size() >= width)) return first;
    const auto better = std::ranges::find_if(head.rows, names_all);
    const bool titled = better != head.rows.end() && !holds_data(*better);
    // A lone cell could also be a header that names one column, unless it is narrower than the table or data follows.
    const bool lone_cells =
        std::all_of(head.rows.begin(), better, [](const Names& row) { return count_filled(row) == 1; });
    if (titled && lone_cells && better + 1 != head.rows.end() && (first.size() == 1 || holds_data(better[1]))) {
      layout_.skipped_lines = lines_above(better - head.rows.begin());
      files_.context().notice(fmt::format("{}: took line {} for the header, and what is above it for a title", name_,
                                          layout_.skipped_lines + 1));
      return *better;
    }
    const std::string otherwise = first.size() < width ? "check delimiter" : "set header: true to keep unnamed columns";
    throw Error(ErrorKind::failed,
                fmt::format("line {} names {} of {} columns, so it looks like a title and not the header",
                            lines_above(0) + 1, count_filled(first), std::max(width, first.size())))
        .hint(titled ? fmt::format("set skip_rows: {} if the header is on line {}; or {}",
                                   lines_above(better - head.rows.begin()), lines_above(better - head.rows.begin()) + 1,
                                   otherwise)
                     : "set skip_rows to the number of lines above the header; or " + otherwise);
  }

  // The first cell that is a number or a date. Years make common headings, so they do not count.
  static std::optional<std::string> holds_data(const Names& row) {
    const FileOptions options{.date_order = DateOrder::day_first};
    for (const std::string& cell : row) {
      TypeGuess guess({}, options);
      guess.add(cell);
      const bool year = cell.size() == 4 && to_integer(cell) >= 1900 && to_integer(cell) <= 2100;
      const bool digits = !cell.empty() && cell.find_first_not_of("0123456789") == std::string::npos;
      if ((guess.open() || digits) && !year) return cell;
    }
    return std::nullopt;
  }

  void take_header(const Names& header) {
    if (const auto value = options_.header ? std::nullopt : holds_data(header)) {
      throw Error(ErrorKind::failed,
                  fmt::format("the first row holds '{}', so it may be data and not a header", *value))
          .hint("set header: false if it is data, or header: true if it names the columns");
    }
    std::set<std::string> seen;
    for (const std::string& cell : header) {
      const std::string& name = layout_.columns.emplace_back(trim(cell));
      if (name.empty() || seen.insert(name).second) continue;
      throw Error(ErrorKind::failed, "the header has this name twice")
          .column(name)
          .hint("rename one, or set header: false and skip_rows: 1, and name the columns in fields");
    }
  }

  FileSet& files_;
  const FileOptions& options_;
  size_t index_;
  std::string name_, text_;
  bool tabs_expected_ = false;
  CsvLayout layout_;
};

}  // namespace

CsvLayout find_layout(FileSet& files, size_t index) { return Examiner(files, index).layout(); }

}  // namespace penstock::files
