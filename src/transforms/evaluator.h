#pragma once

#include <optional>

#include "connectors/duckdb/staging_table.h"
#include "transforms/operands.h"

namespace penstock::transforms {

// Works out a query that gives one row for each row of a batch. One for each thread.
class Evaluator {
 public:
  Evaluator(Workspace& workspace, const Query& query);

  // A column for each field of the query's result, which the caller may take.
  // Null if some rows are bad: some or all of them then have a fault.
  Batch* evaluate(Batch& batch);

 private:
  using Values = std::span<const Column* const>;

  std::optional<Error> run(const Query& query, Values operands, size_t begin, size_t end);
  void find_bad_rows(Values operands, size_t begin, size_t end, const Error& error, std::vector<Fault>& faults);
  std::string blame_field(Values operands, size_t row);

  const Query& query_;
  std::unique_ptr<duckdb::Session> session_;
  Operands operands_;
  duckdb::StagingTable staging_;
  Batch result_;
  size_t faults_wanted_ = 1;
};

}  // namespace penstock::transforms
