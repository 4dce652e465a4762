#include <fmt/format.h>
#include <algorithm>
#include <numeric>

#include "connectors/duckdb/row_filter.h"
#include "connectors/files/connector.h"
#include "connectors/files/format.h"
#include "core/value_check.h"

namespace penstock::files {
namespace {

constexpr size_t kBatchBytes = size_t{2} << 20;

struct Input {
  Input(const FileOptions& options, const SessionContext& context) : files(options, context) {
    switch (files.format()) {
      case FileFormat::parquet:
        format = examine_parquet(files);
        break;
      case FileFormat::jsonl:
        format = examine_json_lines(files);
        break;
      default:
        format = examine_csv(files);
    }
  }

  FileSet files;
  std::unique_ptr<Format> format;
};

// Reads the files one after another. The filter sees values after they are parsed, so it tests what will be written.
class FileReader : public Reader {
 public:
  explicit FileReader(std::shared_ptr<Input> input) : input_(std::move(input)), files_(input_->files) {}

  void start(const Scan& scan, const Split& /*split*/) override {
    const Schema& table = input_->format->fields();
    filter_.reset();
    if (!scan.filter.empty()) filter_ = std::make_unique<duckdb::RowFilter>(table, scan.filter, files_.context());
    fields_ = filter_ ? filter_->inputs() : Schema();
    outputs_.clear();
    for (const Field& field : scan.fields) {
      const auto same = [&](const Field& other) { return other.name == field.name && other.type == field.type; };
      outputs_.push_back(std::ranges::find_if(fields_, same) - fields_.begin());
      if (outputs_.back() == fields_.size()) fields_.push_back(field);
    }
    file_ = 0;
    stream_.reset();
  }

  bool read(Batch& batch) override {
    for (const size_t before = batch.rows; file_ < files_.paths().size();) {
      if (batch.rows != before || batch.rows == batch.capacity()) return true;
      rows_.reset(fields_, {.rows = batch.capacity() - batch.rows, .bytes = kBatchBytes});
      const bool more = files_.about(file_, [this] { return parse_rows(); });
      const size_t parsed = rows_.rows;
      append(select_rows(), batch);
      rows_before_ += parsed;
      if (more) continue;
      stream_.reset();
      ++file_;
    }
    return false;
  }

 private:
  bool parse_rows() {
    if (!stream_) {
      stream_ = input_->format->open(file_, fields_);
      rows_before_ = 0;
    }
    const bool more = stream_->read(rows_);
    for (size_t i = 0; i < fields_.size(); ++i) {
      const FileField* declared = find_declared(files_.options(), fields_[i].name);
      if (declared != nullptr && declared->type)
        check_column({}, rows_.columns[i], rows_.rows, fields_[i], rows_.faults);
    }
    return more;
  }

  std::vector<uint32_t> select_rows() {
    if (filter_) {
      std::vector<const Column*> inputs(filter_->inputs().size());
      for (size_t i = 0; i < inputs.size(); ++i) inputs[i] = &rows_.columns[i];
      return filter_->select(inputs, rows_.rows, rows_.faults);
    }
    std::vector<uint32_t> all(rows_.rows);
    std::ranges::iota(all, 0);
    return all;
  }

  void append(const std::vector<uint32_t>& selected, Batch& batch) {
    for (const Fault& fault : rows_.faults) {
      const auto found = std::ranges::lower_bound(selected, fault.row);
      if (found == selected.end() || *found != fault.row) continue;
      batch.faults.push_back(
          {.row = batch.rows + (found - selected.begin()),
           .column = fault.column,
           .reason = fmt::format("{}, in data row {} of {}", fault.reason, rows_before_ + fault.row + 1,
                                 files_.paths()[file_].filename().string())});
    }
    if (selected.empty()) return;
    rows_.keep(selected);
    for (size_t i = 0; i < outputs_.size(); ++i) {
      batch.columns[i].copy_rows(batch.rows, rows_.columns[outputs_[i]], 0, selected.size());
    }
    batch.rows += selected.size();
  }

  std::shared_ptr<Input> input_;
  FileSet& files_;
  std::unique_ptr<duckdb::RowFilter> filter_;
  Schema fields_;                // the filter's inputs, then the rest of what the scan wants
  std::vector<size_t> outputs_;  // where each field of the scan is among them
  size_t file_ = 0;
  std::unique_ptr<RowStream> stream_;
  size_t rows_before_ = 0;  // in this file
  Batch rows_;
};

class FileSource : public Source {
 public:
  FileSource(const FileOptions& options, const SessionContext& context)
      : input_(std::make_shared<Input>(options, context)),
        table_{.name = {.space = default_space(), .name = input_->files.table_name()},
               .fields = input_->format->fields()} {
    for (const auto& path : input_->files.paths())
      table_.bytes += static_cast<int64_t>(std::filesystem::file_size(path));
  }

  std::string default_space() final { return {}; }
  Names list_spaces() override { return {default_space()}; }
  std::vector<Entry> list_tables(const std::string& /*space*/) override { return {{.name = table_.name.name}}; }
  std::vector<Table> describe(std::span<const TableName> names) override {
    return std::ranges::contains(names, table_.name) ? std::vector{table_} : std::vector<Table>();
  }
  Schema describe_query(const std::string& /*query*/) override {
    throw Error(ErrorKind::invalid, "a file cannot be read with a query").hint("use filter and fields");
  }
  void check(const Scan& scan) override { FileReader(input_).start(scan, {}); }

  std::vector<Split> plan(const Scan& /*scan*/, const SplitRequest& /*request*/) override { return {Split{}}; }

  std::vector<std::unique_ptr<Reader>> open_readers(std::span<const Scan* const> /*scans*/, size_t /*count*/,
                                                    Consistency /*consistency*/) override {
    std::vector<std::unique_ptr<Reader>> readers;
    readers.push_back(std::make_unique<FileReader>(input_));
    return readers;
  }

 private:
  std::shared_ptr<Input> input_;
  Table table_;
};

}  // namespace

std::unique_ptr<Source> open_source(const FileOptions& options, const SessionContext& context) {
  return std::make_unique<FileSource>(options, context);
}

}  // namespace penstock::files
