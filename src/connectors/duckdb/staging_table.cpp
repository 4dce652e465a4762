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

StagingTable::StagingTable(Session& session, Schema fields) : session_(session), fields_(std::move(fields)) {
  static std::atomic<uint64_t> count = 0;
  name_ = fmt::format("{}staging_{}", kWorkTablePrefix, ++count);
}

std::vector<Fault> StagingTable::add(std::span<const Column* const> columns, size_t begin, size_t end) {
  if (begin == end) return {};
  ArrowExport exported(fields_, columns, begin, end);
  rows_ += end - begin;
  const auto has_large_values = [&](const Column* column) {
    return column->layout() == Layout::bytes && column->bytes(begin, end).size() > kWaitingBytes / 4;
  };
  if (end - begin >= kManyRows || std::ranges::any_of(columns, has_large_values)) {
    ingest_waiting();
    session_.ingest(name_, !std::exchange(exists_, true), exported);
    return exported.faults();
  }
  if (waiting_.rows == 0) waiting_.reset(fields_, {});
  waiting_.grow(end - begin);
  for (size_t i = 0; i < fields_.size(); ++i) waiting_.columns[i].copy_rows(waiting_.rows, *columns[i], begin, end);
  waiting_.rows += end - begin;
  if (waiting_.bytes(0, waiting_.rows) >= kWaitingBytes) ingest_waiting();
  return exported.faults();
}

void StagingTable::ingest_waiting() {
  if (waiting_.rows == 0) return;
  std::vector<const Column*> columns;
  for (const Column& column : waiting_.columns) columns.push_back(&column);
  ArrowExport exported(fields_, columns, 0, std::exchange(waiting_.rows, 0));
  session_.ingest(name_, !std::exchange(exists_, true), exported);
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
