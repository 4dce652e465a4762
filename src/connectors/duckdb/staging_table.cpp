#include "connectors/duckdb/staging_table.h"

#include <fmt/format.h>
#include <atomic>

#include "connectors/duckdb/types.h"
#include "core/strings.h"

namespace penstock::duckdb {
namespace {

// Each ingest costs DuckDB time for each column, so small batches of wide rows wait for one another.
constexpr size_t kManyRows = 1024, kWaitingBytes = size_t{4} << 20;

}  // namespace

std::vector<const Column*> columns_of(const Batch& batch) {
  std::vector<const Column*> columns;
  columns.reserve(batch.columns.size());
  for (const Column& column : batch.columns) columns.push_back(&column);
  return columns;
}

StagingTable::StagingTable(Session& session, Schema fields) : session_(session), fields_(std::move(fields)) {
  static std::atomic<uint64_t> count = 0;
  name_ = fmt::format("{}staging_{}", kWorkTablePrefix, ++count);
}

std::vector<Fault> StagingTable::add(std::span<const Column* const> columns, size_t begin, size_t end) {
  if (begin == end) return {};
  ingest_waiting();
  rows_ += end - begin;
  return ingest(columns, begin, end);
}

std::vector<Fault> StagingTable::gather(std::span<const Column* const> columns, size_t begin, size_t end) {
  const auto has_large_values = [&](const Column* column) {
    return column->layout() == Layout::bytes && column->bytes(begin, end).size() > kWaitingBytes / 4;
  };
  if (begin == end || end - begin >= kManyRows || std::ranges::any_of(columns, has_large_values))
    return add(columns, begin, end);
  rows_ += end - begin;
  if (waiting_.rows == 0) waiting_.reset(fields_, {});
  waiting_.grow(end - begin);
  for (size_t i = 0; i < fields_.size(); ++i) waiting_.columns[i].copy_rows(waiting_.rows, *columns[i], begin, end);
  waiting_.rows += end - begin;
  if (waiting_.bytes(0, waiting_.rows) >= kWaitingBytes) ingest_waiting();
  return ArrowExport(fields_, columns, begin, end).faults();
}

std::vector<Fault> StagingTable::ingest(std::span<const Column* const> columns, size_t begin, size_t end) {
  ArrowExport exported(fields_, columns, begin, end);
  session_.ingest(name_, !std::exchange(exists_, true), exported);
  return exported.faults();
}

void StagingTable::ingest_waiting() {
  if (waiting_.rows > 0) ingest(columns_of(waiting_), 0, std::exchange(waiting_.rows, 0));
}

std::string StagingTable::select(const std::string& position) {
  ingest_waiting();
  waiting_ = {};
  const std::string arrived = session_.value("SELECT count(*) FROM temp.main." + name_);
  if (arrived != std::to_string(rows_)) {
    throw Error(ErrorKind::failed, fmt::format("DuckDB took {} of {} rows", arrived, rows_))
        .hint("raise settings.memory, and check that the disk has room");
  }
  const Syntax& syntax = session_.syntax();
  Names columns;
  for (size_t i = 0; i < fields_.size(); ++i) {
    columns.push_back(from_bridge(fields_[i], fmt::format("staged.c{}", i)) + " AS " + syntax.name(fields_[i].name));
  }
  if (!position.empty()) columns.push_back("staged.rowid AS " + syntax.name(position));
  return fmt::format("SELECT {} FROM temp.main.{} AS staged", join(columns), name_);
}

void StagingTable::clear() {
  rows_ = waiting_.rows = 0;
  if (std::exchange(exists_, false)) session_.execute("DROP TABLE temp.main." + name_);
}

}  // namespace penstock::duckdb
