#include "transforms/table_query.h"

#include <malloc.h>

#include "transforms/syntax_tree.h"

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
  if (batch.faults.empty()) tables_[input].add(operands, 0, batch.rows);
  for (const Column* column : operands) count_bytes(column->footprint());
}

// After a filter or a join DuckDB gathers small chunks into full ones, in memory that its limit does not count.
void TableQuery::refuse_hoarding(const std::string& sql) {
  if (std::ranges::none_of(tables_, &duckdb::StagingTable::has_too_large_rows)) return;
  Tree plan = Tree::parse(session_->query("EXPLAIN (FORMAT json) " + sql).at(0).back().value_or(""));
  std::string operators;
  for_each_node(plan, [&](const Tree& node) { operators += text_at(node, "name"); });
  if (!operators.contains("FILTER") && !operators.contains("JOIN") && !operators.contains("CROSS_PRODUCT")) return;
  throw Error(ErrorKind::failed, "these rows are too large for SQL to filter or join, as it holds 2,048 at a time")
      .hint("use a filter or join step, which take rows of any size, or raise settings.memory");
}

bool TableQuery::read(Batch& batch) {
  try {
    if (!std::exchange(started_, true)) {
      connect();
      Names selects;
      for (const duckdb::StagingTable& table : tables_) selects.push_back(table.select());
      const std::string sql = query_.over(selects);
      refuse_hoarding(sql);
      session_->start(sql, query_.result);
    }
    count_bytes(batch.footprint());
    if (session_ && session_->read(batch)) return true;
  } catch (Error& error) {
    // No single row is at fault for a value that was made from many.
    if (error.kind() == ErrorKind::data) error.reclassify(ErrorKind::failed);
    throw;
  }
  session_.reset();
  tables_.clear();
  operands_.clear();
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
