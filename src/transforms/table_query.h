#pragma once

#include <deque>

#include "connectors/duckdb/staging_table.h"
#include "transforms/operands.h"

namespace penstock::transforms {

// A query over whole inputs, which are gathered first. What does not fit in memory goes to disk.
class TableQuery {
 public:
  TableQuery(Workspace& workspace, Query query);

  // `columns` are the fields of that input, with the batch's rows. If some are bad, it only adds their faults.
  void add(size_t input, const Columns& columns, Batch& batch);
  // As Reader::read. Lets go of the inputs at the end.
  bool read(Batch& batch);
  // Instead of read(): fills the batch by calling `add_row(result, row)` for each row of the result. That adds a row
  // to the batch, and returns its size.
  template <typename AddRow>
  bool expand(Batch& batch, AddRow add_row) {
    for (size_t bytes = 0; !batch.full(bytes); ++batch.rows) {
      if (next_row_ == unexpanded_.rows && !refill()) return false;
      bytes += add_row(unexpanded_, next_row_++);
    }
    return true;
  }

 private:
  void connect();
  void refuse_hoarding(const std::string& sql);
  bool refill();
  void count_bytes(size_t bytes);

  Workspace& workspace_;
  Query query_;
  std::deque<Operands> operands_;
  std::deque<duckdb::StagingTable> tables_;
  std::unique_ptr<duckdb::Session> session_;
  Batch unexpanded_;
  size_t next_row_ = 0;
  size_t bytes_since_trim_ = 0;
  bool started_ = false;
};

}  // namespace penstock::transforms
