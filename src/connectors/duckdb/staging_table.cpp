#include "connectors/duckdb/staging_table.h"

#include <fmt/format.h>
#include <atomic>

#include "connectors/duckdb/types.h"
#include "core/strings.h"

namespace penstock::duckdb {

StagingTable::StagingTable(Session& session, Schema fields) : session_(session), fields_(std::move(fields)) {
  static std::atomic<uint64_t> count = 0;
  name_ = fmt::format("{}staging_{}", kWorkTablePrefix, ++count);
}

std::vector<Fault> StagingTable::add(std::span<const Column* const> columns, size_t begin, size_t end) {
  if (begin == end) return {};
  ArrowExport exported(fields_, columns, begin, end);
  session_.ingest(name_, rows_ == 0, exported);
  rows_ += end - begin;
  return exported.faults();
}

std::string StagingTable::select(const std::string& position) {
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
  if (std::exchange(rows_, 0) != 0) session_.execute("DROP TABLE temp.main." + name_);
}

}  // namespace penstock::duckdb
