#pragma once

#include <filesystem>
#include <memory>
#include <mutex>
#include <string>

#include "connectors/duckdb/library.h"
#include "core/connector.h"
#include "core/error.h"

namespace penstock::duckdb {

// The rows that DuckDB compresses together, in memory that its limit does not count. Its own default is 122,880.
inline constexpr size_t kRowGroup = 32'768;

// A running DuckDB. It never installs or loads extensions, works in UTC, and takes a share of the memory budget.
class Database {
 public:
  enum class Access : uint8_t { read, write };
  // Two instances on one file would corrupt it, so every caller in the process gets the same one.
  static std::shared_ptr<Database> open_file(const std::filesystem::path& file, Access access,
                                             const SessionContext& context);

  enum class Reach : uint8_t { nothing, reads_files, writes_files };  // of its SQL
  static std::shared_ptr<Database> in_memory(Reach reach, const SessionContext& context);

  // From now on, no user's SQL in this process reaches a file beyond its own database, or changes a setting
  // that a pipeline could not.
  static void confine();

  Database(size_t memory, size_t threads, const SessionContext& context);

 private:
  friend class Session;

  [[nodiscard]] c::Owned<c::Connection> connect() const;

  c::Owned<c::Database> handle_;
  size_t memory_, room_ = 0;  // see Session::make_room
  std::mutex room_mutex_;
  std::string session_setup_;
  Access access_ = Access::write;
};

// DuckDB's message as an Error of the right kind.
Error classify(std::string_view message);

}  // namespace penstock::duckdb
