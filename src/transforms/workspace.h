#pragma once

#include <memory>
#include <mutex>

#include "core/connector.h"

namespace penstock::duckdb {
class Database;
class Session;
}  // namespace penstock::duckdb

namespace penstock::transforms {

// What the steps of a pipeline share: one DuckDB, and so one part of the memory budget. It opens on first use.
class Workspace {
 public:
  explicit Workspace(const SessionContext& context) : context_(context) {}

  std::unique_ptr<duckdb::Session> connect();  // from any thread
  [[nodiscard]] const Watchdog& watchdog() const { return context_.watchdog; }

 private:
  const SessionContext& context_;
  std::once_flag opened_;
  std::shared_ptr<duckdb::Database> database_;
};

}  // namespace penstock::transforms
