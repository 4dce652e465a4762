#include "transforms/table_query.h"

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

void TableQuery::add(size_t input, const Columns& columns, Batch& batch) {
  connect();
  const auto operands = operands_[input].pick(columns, batch.rows, batch.faults);
  if (batch.faults.empty()) tables_[input].add(operands, 0, batch.rows);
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

}  // namespace penstock::transforms
