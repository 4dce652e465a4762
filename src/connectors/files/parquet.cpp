#include <fmt/format.h>
#include <algorithm>
#include <set>

#include "connectors/duckdb/chunk_guard.h"
#include "connectors/duckdb/types.h"
#include "connectors/files/format.h"
#include "core/cast.h"
#include "core/members.h"
#include "core/strings.h"

namespace penstock::files {
namespace {

constexpr size_t kBatchBytes = size_t{4} << 20;
constexpr size_t kMaxDepth = 100, kMaxListDepth = 16;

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
    const std::string sql = fmt::format("SELECT {}, {} FROM {}", duckdb::select_list(stored_),
                                        duckdb::chunk_guard(stored_, open_.session->budget()), read_parquet(open_));
    stored_.push_back({.name = "guard", .type = Type::integer(64)});
    open_.session->start(sql, stored_);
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
    refuse_depth(open);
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
    fit_into_memory(open, columns);
  }

  // DuckDB's time doubles with each list inside another, and nothing interrupts it.
  static void refuse_depth(const FileSet::Open& open) {
    struct Level {
      int64_t children_left;
      size_t lists;
    };
    std::vector<Level> levels;
    for (const TextRow& row : open.session->query(fmt::format(
             "SELECT coalesce(num_children, 0), repetition_type FROM parquet_schema('{}')", open.file->alias()))) {
      while (!levels.empty() && levels.back().children_left-- == 0) levels.pop_back();
      const size_t lists = levels.empty() ? 0 : levels.back().lists + (row[1] == "REPEATED" ? 1 : 0);
      if (lists > kMaxListDepth || levels.size() > kMaxDepth) {
        throw Error(ErrorKind::failed, fmt::format("a column is nested more than {} deep, or has more than {} lists "
                                                   "inside one another",
                                                   kMaxDepth, kMaxListDepth));
      }
      levels.push_back({to_integer(*row[0]), lists});
    }
  }

  // Each thread holds a page of every column, packed and unpacked, in buffers of up to twice the size. Some programs,
  // DuckDB among them, make a single page of all that a row group has of a column.
  void fit_into_memory(const FileSet::Open& open, const Schema& columns) const {
    duckdb::Session& session = *open.session;
    Names left_out;
    for (const Field& column : columns) {
      if (is_left_out(columns, column.name)) left_out.push_back(session.syntax().text(column.name));
    }
    const TextRow most =
        session
            .query(fmt::format(
                "SELECT coalesce(max(bytes), 0)::BIGINT, bool_or(has_large_rows), max(has_long_lists) FROM ("
                "SELECT sum(2 * (total_uncompressed_size + total_compressed_size) + 262144) AS bytes, "
                "bool_or(total_uncompressed_size > 8192 * row_group_num_rows) AS has_large_rows, "
                "max(name) FILTER (8 * 2048 * (num_values / greatest(row_group_num_rows, 2048)) > {}) AS "
                "has_long_lists "
                "FROM (SELECT *, split_part(path_in_schema, ', ', 1) AS name FROM parquet_metadata('{}')) "
                "WHERE name NOT IN [{}] GROUP BY row_group_id)",
                session.budget(), open.file->alias(), join(left_out)))
            .at(0);
    if (most[2]) {
      throw Error(ErrorKind::failed, "the lists of 2,048 rows, which are read at once, do not fit in memory")
          .column(*most[2])
          .hint("raise settings.memory, or write the file with smaller row groups");
    }
    const auto bytes = static_cast<size_t>(to_integer(*most[0]));
    const bool has_large_groups = bytes > session.budget() / 4;
    if (has_large_groups || most[1] == "1") session.execute("SET threads = 1");
    if (has_large_groups) session.make_room(std::min(bytes, 2 * session.budget()));
  }

  [[nodiscard]] bool is_left_out(const Schema& columns, const std::string& name) const {
    const FileOptions& options = files_.options();
    return !options.fields.empty() && find_field(columns, name) && find_declared(options, name) == nullptr;
  }

  static bool uses_nanoseconds(const FileSet::Open& open, const std::string& column) {
    const std::string sql = fmt::format("SELECT 1 FROM {0} WHERE isfinite({1}) AND epoch_ns({1}) % 1000 <> 0 LIMIT 1",
                                        read_parquet(open), open.session->syntax().name(column));
    return !open.session->query(sql).empty();
  }

  // DuckDB reads these as doubles and as microseconds, and gives no sign of what it dropped.
  void refuse_rounding(const FileSet::Open& open, const Schema& columns) const {
    const std::string sql = fmt::format(
        "SELECT name, converted_type = 'DECIMAL' OR logical_type LIKE 'Decimal%' FROM parquet_schema('{}') "
        "WHERE precision > {} OR type = 'INT96' OR logical_type LIKE 'Time%isAdjustedToUTC=1%NanoSeconds%'",
        open.file->alias(), kMaxDecimalDigits);
    for (const TextRow& row : open.session->query(sql)) {
      const std::string& name = *row[0];
      if (is_left_out(columns, name)) continue;
      if (row[1] == "1") {
        throw Error(ErrorKind::failed, "a decimal of more than 38 digits cannot be read exactly")
            .column(name)
            .hint("leave it out of fields, or write it as text");
      }
      if (files_.options().cut_nanoseconds) continue;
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
