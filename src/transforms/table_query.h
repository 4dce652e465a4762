#pragma once

#include <deque>

#include "connectors/duckdb/staging_table.h"
#include "transforms/operands.h"

namespace penstock::transforms {

// A query over whole inputs, which DuckDB gathers first. What does not fit in its memory goes to disk.
class TableQuery {
 public:
  TableQuery(Workspace& workspace, Query query);

  [[nodiscard]] const Schema& result() const { return query_.result; }
  // `columns` are the fields of that input, with the batch's rows. If some are bad, it only adds their faults.
  void add(size_t input, const Columns& columns, Batch& batch);
  // As Reader::read. Lets go of the inputs at the end.
  bool read(Batch& batch);

 private:
  void connect();

  Workspace& workspace_;
  Query query_;
  std::unique_ptr<duckdb::Session> session_;
  std::deque<Operands> operands_;
  std::deque<duckdb::StagingTable> tables_;
  bool started_ = false;
};

}  // namespace penstock::transforms
