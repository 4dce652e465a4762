#include "transforms/table_query.h"

#include <malloc.h>

namespace penstock::transforms {

TableQuery::TableQuery(Workspace& workspace, Query query) : workspace_(workspace), query_(std::move(query)) {}

void TableQuery::connect() {
  if (session_) return;
  session_ = workspace_.connect();
  for (const Query::Source& source : query_.sources) {
    operands_.emplace_back(source);
    tables_.emplace_back(*session_, source.fields());
  }
}

// Each thread has a heap of its own, and the pages that DuckDB frees in one would lie idle while another grows.
void TableQuery::count_bytes(size_t bytes) {
  constexpr size_t kBytesBetweenTrims = size_t{24} << 20;
  bytes_since_trim_ += bytes;
  if (bytes_since_trim_ < kBytesBetweenTrims) return;
  bytes_since_trim_ = 0;
  malloc_trim(0);
}

void TableQuery::add(size_t input, const Columns& columns, Batch& batch) {
  connect();
  const auto operands = operands_[input].pick(columns, batch.rows, batch.faults);
  if (batch.faults.empty()) tables_[input].gather(operands, 0, batch.rows);
  for (const Column* column : operands) count_bytes(column->footprint());
}

bool TableQuery::read(Batch& batch) {
  try {
    if (!std::exchange(started_, true)) {
      connect();
      Names selects;
      for (size_t i = 0; i < tables_.size(); ++i) {
        selects.push_back(tables_[i].rows() == 0 ? query_.sources[i].no_rows() : tables_[i].select());
      }
      session_->start(query_.over(selects), query_.result);
    }
    count_bytes(batch.footprint());
    if (session_ && session_->read(batch)) return true;
  } catch (Error& error) {
    // No single row is at fault for a value that was made from many.
    if (error.kind() == ErrorKind::data) error.reclassify(ErrorKind::failed);
    throw;
  }
  tables_.clear();
  operands_.clear();
  session_.reset();
  return false;
}

bool TableQuery::refill() {
  constexpr size_t kRowsAtOnce = 8192;
  unexpanded_.reset(query_.result, {.rows = kRowsAtOnce});
  next_row_ = 0;
  read(unexpanded_);
  return unexpanded_.rows > 0;
}

}  // namespace penstock::transforms
