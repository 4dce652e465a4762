#include <fmt/format.h>
#include <algorithm>

#include "connectors/files/cell_parser.h"
#include "connectors/files/csv_layout.h"
#include "connectors/files/csv_splitter.h"
#include "connectors/files/format.h"
#include "connectors/files/type_guess.h"
#include "core/strings.h"

namespace penstock::files {
namespace {

constexpr size_t kTellingRows = 20'000;
constexpr BatchLimits kSurveyBatch = {.rows = 2048, .bytes = size_t{4} << 20};

// The data rows of a file, as text.
class Cells {
 public:
  Cells(FileSet& files, size_t index, const CsvLayout& layout)
      : watchdog_(files.context().watchdog),
        splitter_(files, index, layout.delimiter, layout.skipped_lines, CsvSplitter::Purpose::reading),
        columns_(std::max<size_t>(layout.columns.size(), 1)),
        before_header_(layout.has_header),
        skips_empty_rows_(layout.skips_empty_rows) {}

  // Replaces the rows with the next ones. False once the file has ended.
  bool read(BatchLimits limits) {
    watchdog_.throw_if_interrupted();
    batch_.reset(columns_, limits);
    for (size_t bytes = 0; !batch_.full(bytes);) {
      const auto values = splitter_.next_row();
      if (values.empty()) return false;
      bytes += 1 + (values.back().text.end() - values.front().text.begin());
      if (is_wanted(values)) add(values);
    }
    return true;
  }

  [[nodiscard]] const Batch& batch() const { return batch_; }
  [[nodiscard]] size_t empty_rows() const { return empty_rows_; }
  [[nodiscard]] bool skips_empty_rows() const { return skips_empty_rows_; }

 private:
  using Values = std::span<const CsvSplitter::Value>;

  bool is_wanted(Values values) {
    if (values.size() == 1 && !values.front().is_quoted && trim(values.front().text).empty() && columns_.size() > 1)
      return false;
    const bool is_empty = std::ranges::all_of(values, [](const auto& value) { return trim(value.text).empty(); });
    if (!before_header_ || !is_empty) check_width(values);
    if (before_header_) {
      before_header_ = is_empty;
      return false;
    }
    if (is_empty) ++empty_rows_;
    return !is_empty || !skips_empty_rows_;
  }

  // Delimiters at the end of a line add nothing.
  void check_width(Values values) const {
    const size_t width = columns_.size();
    if (values.size() >= width && std::ranges::all_of(values.subspan(width), &CsvSplitter::Value::is_absent)) return;
    throw splitter_.error(fmt::format("has {} values, but the table has {} columns", values.size(), width),
                          values.size() > width
                              ? "put a value that holds the delimiter in quotes, or check delimiter and skip_rows"
                              : "complete or remove the line, or check delimiter and skip_rows");
  }

  void add(Values values) {
    const size_t row = batch_.rows++;
    for (size_t i = 0; i < columns_.size(); ++i)
      values[i].is_absent() ? batch_.columns[i].set_null(row) : batch_.columns[i].set_bytes(row, values[i].text);
  }

  Watchdog& watchdog_;
  CsvSplitter splitter_;
  Schema columns_;
  Batch batch_;
  bool before_header_, skips_empty_rows_;
  size_t empty_rows_ = 0;
};

bool means_null(std::string_view text, const FileOptions& options) { return text.empty() || text == options.null_text; }

Names column_names(const CsvLayout& layout) {
  Names names = layout.columns;
  for (size_t i = 0; i < names.size(); ++i) {
    if (!names[i].empty()) continue;
    names[i] = fmt::format("column_{}", i + 1);
    const auto is_taken = [&](const std::string& heading) { return equals_ignoring_case(heading, names[i]); };
    while (std::ranges::any_of(layout.columns, is_taken)) names[i] += '_';
  }
  return names;
}

size_t position_of(const Names& names, const std::string& name) {
  return std::ranges::find(names, name) - names.begin();
}

class CsvStream : public RowStream {
 public:
  CsvStream(FileSet& files, size_t index, const CsvLayout& layout, const Schema& wanted)
      : files_(files), index_(index), cells_(files, index, layout), wanted_(wanted) {
    const Names names = column_names(layout);
    for (const Field& field : wanted) {
      positions_.push_back(position_of(names, field.name));
      parsers_.emplace_back(field, files.options().decimal_comma);
    }
  }

  bool read(Batch& batch) override {
    const bool more = cells_.read({.rows = batch.capacity(), .bytes = kSurveyBatch.bytes});
    batch.rows = cells_.batch().rows;
    for (size_t i = 0; batch.rows != 0 && i < wanted_.size(); ++i) convert(i, batch);
    if (const size_t count = cells_.empty_rows(); !more && count != 0 && !files_.options().skip_empty_rows) {
      const bool skips = cells_.skips_empty_rows();
      files_.context().notice(fmt::format("{}: {} {} empty row{}; set skip_empty_rows: {} for the opposite",
                                          files_.paths()[index_].string(), skips ? "passed over" : "kept", count,
                                          count == 1 ? "" : "s", !skips));
    }
    return more;
  }

 private:
  void convert(size_t field, Batch& batch) {
    const Column& in = cells_.batch().columns[positions_[field]];
    Column& out = batch.columns[field];
    const FileOptions& options = files_.options();
    const Kind kind = wanted_[field].type.kind;
    // Only these can be empty: in quotes, that is a value, and without them it is NULL.
    const bool verbatim = kind == Kind::text || kind == Kind::binary;
    if (verbatim && options.null_text.empty() && options.empty_is_null) return out.copy_rows(0, in, 0, batch.rows);
    for (size_t row = 0; row < batch.rows; ++row) {
      const std::string_view text = in.bytes(row);
      if (verbatim && text.empty() ? in.is_null(row) && options.empty_is_null : means_null(text, options)) {
        out.set_null(row);
      } else {
        parsers_[field].parse(text, out, row, batch.faults);
      }
    }
  }

  FileSet& files_;
  size_t index_;
  Cells cells_;
  Schema wanted_;
  std::vector<size_t> positions_;
  std::vector<CellParser> parsers_;
};

class Csv : public Format {
 public:
  explicit Csv(FileSet& files) : files_(files) {
    for (size_t index = 0; index < files.paths().size(); ++index) files.about(index, [&] { examine(index); });
    if (names_.empty()) {
      throw Error(ErrorKind::failed,
                  fmt::format("{}: the file is empty, or skip_rows is past its end", files.options().path));
    }
    for (const Survey& column : columns_) {
      if (column.used) fields_.push_back(column.guess.field());
    }
  }

  [[nodiscard]] const Schema& fields() const override { return fields_; }

  [[nodiscard]] std::unique_ptr<RowStream> open(size_t file, const Schema& wanted) const override {
    return std::make_unique<CsvStream>(files_, file, layouts_[file], wanted);
  }

 private:
  struct Survey {
    TypeGuess guess;
    bool used;  // a delimiter at the end of each line makes a column with neither a name nor values
  };

  void examine(size_t index) {
    const CsvLayout& layout = layouts_.emplace_back(find_layout(files_, index));
    if (layout.columns.empty()) return require_empty(index, layout);
    const Names names = column_names(layout);
    if (names_.empty()) {
      names_ = names;
      for (size_t i = 0; i < names.size(); ++i) {
        columns_.push_back({TypeGuess(names[i], files_.options()), !layout.has_header || !layout.columns[i].empty()});
      }
    }
    require_same_columns(names, names_, files_);
    std::vector<Survey*> surveys;
    for (const std::string& name : names) surveys.push_back(&columns_[position_of(names_, name)]);

    const auto undecided = [](const Survey* column) { return column->guess.open() || !column->used; };
    Cells cells(files_, index, layout);
    const auto is_plain = [](const Survey* column) { return column->used && column->guess.is_plain(); };
    size_t rows = 0;
    for (bool more = true; more && std::ranges::any_of(surveys, undecided);) {
      // Reading a large file twice would only find types that the target has already.
      if (files_.options().typed_by_target && rows >= kTellingRows && std::ranges::all_of(surveys, is_plain)) {
        for (Survey* column : surveys) column->guess.leave_as_text();
        return;
      }
      more = cells.read(kSurveyBatch);
      rows += cells.batch().rows;
      for (size_t i = 0; i < surveys.size(); ++i) survey(cells.batch(), i, *surveys[i]);
    }
  }

  // Finding the layout looks only at the first rows.
  void require_empty(size_t index, CsvLayout layout) const {
    layout.has_header = false;
    Cells cells(files_, index, layout);
    for (bool more = true; more;) {
      more = cells.read(kSurveyBatch);
      if (cells.batch().rows == 0) continue;
      throw Error(ErrorKind::failed, "the file starts with many empty rows").hint("set skip_rows to pass over them");
    }
  }

  void survey(const Batch& batch, size_t position, Survey& column) const {
    const Column& values = batch.columns[position];
    column.used |= !values.bytes(0, batch.rows).empty();
    for (size_t row = 0; row < batch.rows && column.guess.open(); ++row) {
      if (!means_null(values.bytes(row), files_.options())) column.guess.add(values.bytes(row));
    }
  }

  FileSet& files_;
  std::vector<CsvLayout> layouts_;
  Names names_;
  std::vector<Survey> columns_;
  Schema fields_;
};

}  // namespace

std::unique_ptr<Format> examine_csv(FileSet& files) { return std::make_unique<Csv>(files); }

}  // namespace penstock::files
