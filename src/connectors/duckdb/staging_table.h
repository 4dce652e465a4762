#pragma once

#include <deque>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "connectors/duckdb/lent_rows.h"
#include "connectors/duckdb/session.h"
#include "core/packed_rows.h"

namespace penstock::duckdb {

std::vector<const Column*> columns_of(const Batch& batch);

// Rows on their way into DuckDB, which SQL can read any number of times. Those past an eighth of the session's memory
// wait in a file.
class StagingTable {
 public:
  StagingTable(const Session& session, Schema fields);

  // Adds rows [begin, end), which must have no unfit_values.
  void add(std::span<const Column* const> columns, size_t begin, size_t end);
  [[nodiscard]] size_t rows() const { return rows_; }
  // Whether DuckDB would pass the budget, without knowing, if it made full chunks of these rows.
  [[nodiscard]] bool has_too_large_rows() const { return large_bytes_ > budget_; }
  [[nodiscard]] const Schema& fields() const { return lent_.fields(); }

  // As LentRows::select. A statement reads the rows that there are when it runs.
  [[nodiscard]] std::string select(const std::string& position = {}) const { return lent_.select(rows_, position); }
  void clear();

 private:
  void put_aside_last();
  [[nodiscard]] LentRows::Pass start_pass() const;

  size_t budget_, bytes_ = 0, large_bytes_ = 0, rows_ = 0;
  // In the order of their rows:
  std::deque<Batch> kept_;
  std::vector<RowFile::Chunk> stored_;
  Batch last_;
  std::optional<RowFile> file_;
  PackedRows packed_;
  LentRows lent_;
};

}  // namespace penstock::duckdb
