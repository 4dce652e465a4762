#pragma once

#include <span>
#include <string>
#include <vector>

#include "connectors/duckdb/session.h"

namespace penstock::duckdb {

std::vector<const Column*> columns_of(const Batch& batch);

// Rows on their way into DuckDB, in a temporary table from which SQL can take them.
class StagingTable {
 public:
  StagingTable(Session& session, Schema fields);

  // Adds rows [begin, end). Returns the values that DuckDB cannot hold, which arrive as NULL.
  std::vector<Fault> add(std::span<const Column* const> columns, size_t begin, size_t end);
  // The same, for many batches in a row. They may not be in the table before the next select().
  std::vector<Fault> gather(std::span<const Column* const> columns, size_t begin, size_t end);
  [[nodiscard]] size_t rows() const { return rows_; }

  // A query for the rows so far: each field under its name and in its column_type, and, if `position` is given,
  // a column of that name which grows from row to row.
  std::string select(const std::string& position = {});
  void clear();

 private:
  std::vector<Fault> ingest(std::span<const Column* const> columns, size_t begin, size_t end);
  void ingest_waiting();

  Session& session_;
  Schema fields_;
  std::string name_;
  size_t rows_ = 0;
  Batch waiting_;  // the last of those rows
  bool exists_ = false;
};

}  // namespace penstock::duckdb
