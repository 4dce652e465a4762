#pragma once

#include <string>
#include <vector>

#include "connectors/duckdb/staging_table.h"

namespace penstock::duckdb {

// Tests rows against a condition in DuckDB SQL, which can read nothing but their values.
class RowFilter {
 public:
  // Throws if the condition is not valid for `schema`.
  RowFilter(const Schema& schema, const std::string& condition, const SessionContext& context);

  // The fields that the condition may name. Only they cross to DuckDB.
  [[nodiscard]] const Schema& inputs() const { return inputs_; }

  // Takes a column for each input. Returns the rows, in ascending order, that meet the condition or have a fault in
  // an input. Values that cannot cross are added to the faults.
  std::vector<uint32_t> select(std::span<const Column* const> columns, size_t rows, std::vector<Fault>& faults);

 private:
  Session session_;
  std::string condition_;
  Schema inputs_;
  StagingTable staging_;
};

}  // namespace penstock::duckdb
