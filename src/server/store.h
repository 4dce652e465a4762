#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <string>

#include "server/json.h"

struct sqlite3;
struct sqlite3_stmt;

namespace penstock::server {

// The SQLite database, for any thread. A row is an object. A column that is declared BOOLEAN or JSON TEXT comes as
// that, and so does an expression whose name ends in `?` or `{}`, which is dropped.
class Store {
 public:
  using Values = Json::Array;  // arrays and objects are stored as their text

  explicit Store(const std::filesystem::path& file);
  void migrate();  // brings the tables up to date, or refuses those of a newer Penstock

  Json rows(const std::string& sql, const Values& values = {});
  Json row(const std::string& sql, const Values& values = {});    // null if there is none
  Json value(const std::string& sql, const Values& values = {});  // of the first column
  void execute(const std::string& sql, const Values& values = {}) { rows(sql, values); }
  int64_t insert(const std::string& table, const Json& columns);  // returns the row's id
  void update(const std::string& table, int64_t id, const Json& columns);

  // Whether a commit waits for the disk. One that does not survives a crash, but may be lost to a power cut.
  enum class Sync : uint8_t { full, lazy };
  // Nothing else uses the store meanwhile. Inside another transaction, it is part of that one.
  void atomically(const std::function<void()>& work, Sync sync = Sync::full);

 private:
  void run_script(const std::string& statements);
  [[noreturn]] void fail();
  sqlite3_stmt* prepare(const std::string& sql, const Values& values);

  std::recursive_mutex mutex_;
  std::unique_ptr<sqlite3, int (*)(sqlite3*)> database_;
  std::map<std::string, std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)>> statements_;
};

// The scripts that make each version of the tables out of the one before.
std::span<const char* const> migrations();

// A WHERE clause that grows.
struct Where {
  std::string sql = " WHERE 1";
  Store::Values values;

  Where& add(const std::string& condition);
  Where& add(const std::string& condition, const Json& value);  // for each `?`; does nothing for null
};

}  // namespace penstock::server
