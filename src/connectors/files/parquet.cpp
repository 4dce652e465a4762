#include <fmt/format.h>
#include <algorithm>
#include <set>

#include "connectors/duckdb/types.h"
#include "connectors/files/format.h"
#include "core/cast.h"
#include "core/members.h"
#include "core/strings.h"

namespace penstock::files {
namespace {

constexpr size_t kBatchBytes = size_t{4} << 20;

std::string read_parquet(const FileSet::Open& open) { return fmt::format("read_parquet('{}')", open.file->alias()); }

class ParquetStream : public RowStream {
 public:
  ParquetStream(FileSet::Open open, const Schema& stored, const Schema& wanted)
      : open_(std::move(open)), wanted_(wanted) {
    for (const Field& field : wanted) {
      Field& column = stored_.emplace_back(stored[*find_field(stored, field.name)]);
      if (field.type.kind == Kind::vector && field.type.element == Element::float32 && is_list_of_floats(column))
        column.type = Type::vector();
    }
    open_.session->start(fmt::format("SELECT {} FROM {}", duckdb::select_list(stored_), read_parquet(open_)), stored_);
  }

  bool read(Batch& batch) override {
    rows_.reset(stored_, {.rows = batch.capacity(), .bytes = kBatchBytes});
    const bool more = open_.session->read(rows_);
    batch.rows = rows_.rows;
    batch.faults = rows_.faults;
    for (size_t i = 0; i < wanted_.size(); ++i) {
      cast_column(stored_[i].type, rows_.columns[i], rows_.rows, wanted_[i], batch.columns[i], batch.faults);
    }
    return more;
  }

 private:
  FileSet::Open open_;
  Schema stored_, wanted_;
  Batch rows_;
};

class Parquet : public Format {
 public:
  explicit Parquet(FileSet& files) : files_(files) {
    for (size_t index = 0; index < files.paths().size(); ++index)
      files.about(index, [&] { examine(files.open_in_duckdb(index)); });
    for (Field& stored : stored_) {
      // Many programs write every timestamp in nanoseconds. It has to travel as text only if some value uses them.
      if (stored.native.name == "TIMESTAMP_NS" && !finer_than_micros_.contains(stored.name)) {
        stored = duckdb::make_field(stored.name, "TIMESTAMP");
      }
      const FileField* declared = find_declared(files.options(), stored.name);
      fields_.push_back(declared != nullptr && declared->type ? Field{.name = stored.name, .type = *declared->type}
                                                              : stored);
    }
  }

  [[nodiscard]] const Schema& fields() const override { return fields_; }

  [[nodiscard]] std::unique_ptr<RowStream> open(size_t file, const Schema& wanted) const override {
    return std::make_unique<ParquetStream>(files_.open_in_duckdb(file), stored_, wanted);
  }

 private:
  void examine(const FileSet::Open& open) {
    if (open.file->head(4) != "PAR1") throw Error(ErrorKind::failed, "this is not a Parquet file").hint("set format");
    const Schema columns = open.session->describe("FROM " + read_parquet(open));
    if (stored_.empty()) stored_ = columns;
    require_same_columns(names_of(columns), names_of(stored_), files_);
    for (const Field& column : columns) {
      const std::string& first = stored_[*find_field(stored_, column.name)].native.name;
      if (column.native.name != first) {
        throw Error(ErrorKind::failed, fmt::format("the column is {} here, but {} in {}", column.native.name, first,
                                                   files_.paths().front().string()))
            .column(column.name);
      }
      if (first == "TIMESTAMP_NS" && uses_nanoseconds(open, column.name)) finer_than_micros_.insert(column.name);
    }
    refuse_rounding(open, columns);
    if (has_large_values(open)) open.session->execute("SET threads = 1");  // each holds a few pages
  }

  static bool has_large_values(const FileSet::Open& open) {
    return !open.session
                ->query(fmt::format("SELECT 1 FROM (FROM parquet_metadata('{}') LIMIT 2048) WHERE "
                                    "total_uncompressed_size > 8192 * row_group_num_rows",
                                    open.file->alias()))
                .empty();
  }

  static bool uses_nanoseconds(const FileSet::Open& open, const std::string& column) {
    const std::string sql = fmt::format("SELECT 1 FROM {0} WHERE isfinite({1}) AND epoch_ns({1}) % 1000 <> 0 LIMIT 1",
                                        read_parquet(open), open.session->syntax().name(column));
    return !open.session->query(sql).empty();
  }

  // DuckDB reads these as doubles and as microseconds, and gives no sign of what it dropped.
  void refuse_rounding(const FileSet::Open& open, const Schema& columns) const {
    const FileOptions& options = files_.options();
    const std::string sql = fmt::format(
        "SELECT name, converted_type = 'DECIMAL' OR logical_type LIKE 'Decimal%' FROM parquet_schema('{}') "
        "WHERE precision > {} OR type = 'INT96' OR logical_type LIKE 'Time%isAdjustedToUTC=1%NanoSeconds%'",
        open.file->alias(), kMaxDecimalDigits);
    for (const TextRow& row : open.session->query(sql)) {
      const std::string& name = *row[0];
      const bool left_out =
          !options.fields.empty() && find_field(columns, name) && find_declared(options, name) == nullptr;
      if (left_out) continue;
      if (row[1] == "1") {
        throw Error(ErrorKind::failed, "a decimal of more than 38 digits cannot be read exactly")
            .column(name)
            .hint("leave it out of fields, or write it as text");
      }
      if (options.cut_nanoseconds) continue;
      throw Error(ErrorKind::failed, "the column is stored in nanoseconds, but can be read only to the microsecond")
          .column(name)
          .hint("set cut_nanoseconds: true if the last three digits are zero or do not matter");
    }
  }

  FileSet& files_;
  Schema stored_, fields_;
  std::set<std::string> finer_than_micros_;
};

}  // namespace

std::unique_ptr<Format> examine_parquet(FileSet& files) { return std::make_unique<Parquet>(files); }

}  // namespace penstock::files
