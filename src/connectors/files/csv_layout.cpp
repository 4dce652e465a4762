#include "connectors/files/csv_layout.h"

#include <fmt/format.h>
#include <algorithm>
#include <ranges>
#include <set>

#include "connectors/files/parser_errors.h"
#include "connectors/files/type_guess.h"
#include "core/strings.h"

namespace penstock::files {
namespace {

constexpr size_t kHeadBytes = size_t{1} << 20;
constexpr size_t kHeadRows = 50;
constexpr size_t kFirstTrialWidth = 32;
constexpr size_t kMaxColumns = 16'384;  // as in a spreadsheet

Error too_wide() { return {ErrorKind::failed, fmt::format("a row has over {} values", kMaxColumns)}; }

std::string quote_of(const FileOptions& options) { return options.quote == "none" ? "" : options.quote; }

std::string read_csv(const FileSet& files, const FileSet::Open& open, const CsvLayout& layout, size_t width,
                     std::string_view more_options) {
  const FileOptions& options = files.options();
  const Syntax& syntax = open.session->syntax();
  Names columns;
  for (size_t i = 0; i < width; ++i) columns.push_back(fmt::format("c{}: 'VARCHAR'", i));
  return fmt::format(
      "FROM read_csv('{0}', auto_detect = false, header = false, compression = 'none', allow_quoted_nulls = false, "
      "columns = {{{1}}}, delim = {2}, quote = {3}, escape = {4}, skip = {5}, max_line_size = {6}, buffer_size = "
      "{6}{7}{8})",
      open.file->alias(), join(columns), syntax.text(layout.delimiter), syntax.text(quote_of(options)),
      syntax.text(options.escape.empty() ? quote_of(options) : options.escape), layout.skipped_lines, open.row_bytes,
      layout.line_end.empty() ? "" : ", new_line = " + syntax.text(layout.line_end), more_options);
}

// DuckDB would take the first line break for the line end, even one inside a quoted heading.
std::string find_line_end(std::string_view text, const std::string& quote) {
  bool quoted = false;
  for (size_t at = 0; at < text.size(); ++at) {
    if (!quote.empty() && text[at] == quote[0]) quoted = !quoted;
    if (quoted) continue;
    if (text[at] == '\r') return text.substr(at).starts_with("\r\n") ? "\\r\\n" : "\\r";
    if (text[at] == '\n') return "\\n";
  }
  return {};
}

std::vector<std::string_view> split_lines(std::string_view text) {
  return split(text, text.contains('\n') ? '\n' : '\r');
}

size_t count_filled(const Names& row) {
  return std::ranges::count_if(row, [](const std::string& cell) { return !trim(cell).empty(); });
}

// The first rows that are not empty, as one delimiter splits them.
struct Head {
  std::string delimiter;
  std::vector<Names> rows;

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
  Examiner(const FileSet& files, size_t index, const FileSet::Open& open)
      : files_(files), options_(files.options()), open_(open), text_(open.file->head(kHeadBytes)) {
    layout_ = {.delimiter = options_.delimiter == "\\t" ? "\t" : options_.delimiter,
               .line_end = find_line_end(text_, quote_of(options_)),
               .skipped_lines = options_.skip_rows,
               .has_header = options_.header.value_or(true)};
    // A spreadsheet, which ends its lines with CR, saves the blank rows of a sheet. Others mean a row of NULLs.
    layout_.skips_empty_rows = options_.skip_empty_rows.value_or(layout_.line_end.starts_with("\\r"));
    lines_ = split_lines(text_);
    // Excel's own way to name the delimiter.
    if (const std::string_view first = lines_[0].substr(0, lines_[0].find('\r'));
        first.starts_with("sep=") && first.size() == 5) {
      if (layout_.delimiter.empty()) layout_.delimiter = first.substr(4);
      layout_.skipped_lines = std::max<size_t>(layout_.skipped_lines, 1);
    }
    name_ = files.paths()[index].string();
    tabs_expected_ = format_extension(files.paths()[index]) == ".tsv";
  }

  CsvLayout layout() {
    if (lines_[0].contains('\0')) {
      throw Error(ErrorKind::failed, "the first line holds NUL bytes: this is not UTF-8 text")
          .hint("set encoding, such as utf-16le, or set format");
    }
    // While it samples, DuckDB would gather such a line until its memory ran out.
    if (open_.file->has_line_longer_than(open_.row_bytes)) throw row_too_long(open_.row_bytes);
    const Head head = layout_.delimiter.empty() ? best_head() : read_head(layout_.delimiter);
    layout_.delimiter = head.delimiter;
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
  // This forgives rows of any shape. They are only a sample: the real read forgives nothing.
  [[nodiscard]] Head read_head(const std::string& delimiter) const {
    size_t marks = 0;
    for (const std::string_view line : lines_ | std::views::take(layout_.skipped_lines + 2 * kHeadRows)) {
      marks = std::max<size_t>(marks, std::ranges::count(line, delimiter[0]));
    }
    // Without quotes the count is exact, and trying so many columns would take all the memory.
    if (marks >= kMaxColumns && (quote_of(options_).empty() || !text_.contains(quote_of(options_)))) throw too_wide();
    CsvLayout trial = layout_;
    trial.delimiter = delimiter;
    // Every column costs memory. Quoted delimiters make the count too high, and quoted line breaks too low.
    for (size_t width = std::min(marks + 2, kFirstTrialWidth);;
         width = width < marks + 2 ? std::min(2 * width, marks + 2) : 2 * width) {
      const std::string from =
          read_csv(files_, open_, trial, width,
                   ", null_padding = true, nullstr = chr(1), strict_mode = false, parallel = false");
      Head head{.delimiter = delimiter};
      size_t widest = 0;
      for (const TextRow& row : open_.session->query(fmt::format("{} LIMIT {}", from, kHeadRows))) {
        Names cells;
        for (size_t i = 0; i < row.size() && row[i]; ++i) cells.push_back(*row[i]);
        widest = std::max(widest, cells.size());
        if (count_filled(cells) != 0) head.rows.push_back(std::move(cells));
      }
      if (widest > kMaxColumns) throw too_wide();
      if (widest < width) return head;
    }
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

  // The lines above the row of that index.
  [[nodiscard]] size_t lines_above(size_t row) const {
    const std::string blank = layout_.delimiter + " \t\r" + quote_of(options_);
    size_t line = layout_.skipped_lines;
    for (; line < lines_.size(); ++line) {
      if (lines_[line].find_first_not_of(blank) != std::string_view::npos && row-- == 0) break;
    }
    return line;
  }

  // A header is as wide as the table and names its columns; a title does not. Some programs leave the first unnamed.
  // Returns the header.
  const Names& pass_title(const Head& head) {
    const size_t width = head.usual_width();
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

  const FileSet& files_;
  const FileOptions& options_;
  const FileSet::Open& open_;
  std::string name_, text_;
  std::vector<std::string_view> lines_;
  bool tabs_expected_ = false;
  CsvLayout layout_;
};

}  // namespace

CsvLayout find_layout(const FileSet& files, size_t index, const FileSet::Open& open) {
  return Examiner(files, index, open).layout();
}

Schema start_reading(const FileSet& files, const FileSet::Open& open, const CsvLayout& layout) {
  // With parallel = false, DuckDB would drop everything after an unclosed quote without a word. Strict mode is
  // the default; naming it makes DuckDB misread the end of a CRLF file.
  const size_t width = std::max<size_t>(layout.columns.size(), 1);
  Schema columns(width);
  open.session->start(read_csv(files, open, layout, width, ", parallel = true"), columns);
  return columns;
}

}  // namespace penstock::files
