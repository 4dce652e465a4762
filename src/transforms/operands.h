#pragma once

#include <span>
#include <vector>

#include "connectors/duckdb/staging_table.h"
#include "core/batch.h"
#include "transforms/query.h"

namespace penstock::transforms {

using Columns = std::vector<const Column*>;
using duckdb::columns_of;

// Picks the columns that a query names, in the types in which DuckDB gets them.
class Operands {
 public:
  explicit Operands(const Query::Source& source);

  // One column for each of source.fields(), valid until the next call. Adds a fault for each value that cannot cross.
  std::span<const Column* const> pick(const Columns& input, size_t rows, std::vector<Fault>& faults);

 private:
  const Query::Source& source_;
  Schema fields_;
  std::vector<Column> converted_;
  Columns picked_;
};

}  // namespace penstock::transforms
