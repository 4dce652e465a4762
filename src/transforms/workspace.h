#pragma once

#include <atomic>
#include <memory>
#include <mutex>

#include "core/connector.h"

namespace penstock::duckdb {
class Database;
class Session;
}  // namespace penstock::duckdb

namespace penstock::transforms {

// What the steps of a pipeline share: a part of the memory budget, and one DuckDB, which opens on first use.
class Workspace {
 public:
  explicit Workspace(const SessionContext& context) : context_(context) {}

  std::unique_ptr<duckdb::Session> connect();  // from any thread
  [[nodiscard]] Watchdog& watchdog() const { return context_.watchdog; }

  // Memory for rows that are kept outside DuckDB. False if there is not that much left.
  bool borrow(size_t bytes);
  void give_back(size_t bytes) { lent_ -= bytes; }

 private:
  const SessionContext& context_;
  std::atomic<size_t> lent_ = 0;
  std::once_flag opened_;
  std::shared_ptr<duckdb::Database> database_;
};

}  // namespace penstock::transforms
