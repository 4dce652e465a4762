#pragma once

#include <functional>
#include <string>

#include "connectors/duckdb/library.h"
#include "core/batch.h"

namespace penstock::duckdb {

// Rows that stay with us, and that SQL reads through a table function. A table of DuckDB's own would take a buffer for
// each column, and hold 2,048 rows at a time however large they are.
// It must outlive the statements that read it.
class LentRows {
 public:
  // Gives the next rows, which last until the next call, or null at the end. None may be among the unfit_values.
  using Pass = std::move_only_function<const Batch*()>;
  // A statement may make several passes, side by side.
  LentRows(Schema fields, std::function<Pass()> start_pass);
  LentRows(const LentRows&) = delete;
  LentRows& operator=(const LentRows&) = delete;
  ~LentRows();

  static void define_function(c::Connection* connection);  // once for each database

  [[nodiscard]] const Schema& fields() const { return fields_; }
  // A query for the rows: each field under its name and in its column_type, and, if `position` is given, a column of
  // that name which counts from zero.
  [[nodiscard]] std::string select(size_t expected_rows, const std::string& position = {}) const;

 private:
  struct Scan;
  static void bind(c::BindInfo* info);

  Schema fields_;
  std::function<Pass()> start_pass_;
  int64_t token_;
};

// Each chunk costs DuckDB time for each column, so small batches wait for one another until this holds.
inline bool is_worth_lending(const Batch& batch) {
  return batch.rows >= 8 * c::kChunkRows || batch.bytes(0, batch.rows) >= size_t{4} << 20;
}

}  // namespace penstock::duckdb
