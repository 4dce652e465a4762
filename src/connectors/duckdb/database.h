#pragma once

#include <arrow-adbc/adbc.h>

#include <filesystem>
#include <memory>
#include <string>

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

  enum class Reach : uint8_t { files, nothing };  // what its SQL can read
  static std::shared_ptr<Database> in_memory(Reach reach, const SessionContext& context);

  // From now on, no user's SQL in this process reaches a file beyond its own database, or changes a setting.
  static void confine();

  Database(size_t memory, size_t threads, const SessionContext& context);
  Database(const Database&) = delete;
  Database& operator=(const Database&) = delete;
  ~Database();

 private:
  friend class Session;

  AdbcDatabase handle_{};
  std::string session_setup_;
  Access access_ = Access::write;
};

// DuckDB's message as an Error of the right kind.
Error classify(std::string_view message);

}  // namespace penstock::duckdb
