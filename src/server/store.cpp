#include "server/store.h"

#include <sqlite3.h>

#include <fmt/format.h>
#include <algorithm>

#include "core/strings.h"
#include "server/refusal.h"

namespace penstock::server {
namespace {

constexpr int kBusyMilliseconds = 10'000;

struct ResultColumn {
  std::string name;
  bool is_boolean, is_json;
};

ResultColumn describe_column(sqlite3_stmt* statement, int index) {
  const char* declared = sqlite3_column_decltype(statement, index);
  const std::string_view type = declared == nullptr ? "" : declared, name = sqlite3_column_name(statement, index);
  return {.name = std::string(name.substr(0, name.find_first_of("?{"))),
          .is_boolean = type == "BOOLEAN" || name.ends_with('?'),
          .is_json = type == "JSON TEXT" || name.ends_with("{}")};
}

Json read_value(sqlite3_stmt* statement, int index, const ResultColumn& column) {
  const int type = sqlite3_column_type(statement, index);
  if (type == SQLITE_NULL) return {};
  if (type == SQLITE_INTEGER) {
    const int64_t number = sqlite3_column_int64(statement, index);
    return column.is_boolean ? Json(number != 0) : Json(number);
  }
  const auto* bytes = reinterpret_cast<const char*>(sqlite3_column_text(statement, index));
  const std::string_view text(bytes, sqlite3_column_bytes(statement, index));
  return column.is_json ? Json::parse(text) : Json(text);
}

int bind_value(sqlite3_stmt* statement, int index, const Json& value) {
  if (value.is_null()) return sqlite3_bind_null(statement, index);
  if (value.kind() <= Json::Kind::integer) return sqlite3_bind_int64(statement, index, value.integer());
  const std::string text = value.kind() == Json::Kind::text ? value.text() : value.dump();
  return sqlite3_bind_text64(statement, index, text.data(), text.size(), SQLITE_TRANSIENT, SQLITE_UTF8);
}

}  // namespace

Store::Store(const std::filesystem::path& file) : database_(nullptr, sqlite3_close) {
  if (sqlite3_open(file.c_str(), std::out_ptr(database_)) != SQLITE_OK) fail();
  sqlite3_busy_timeout(database_.get(), kBusyMilliseconds);
  run_script("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON");
}

void Store::migrate() {
  const auto version = static_cast<size_t>(value("PRAGMA user_version").integer());
  if (version > migrations().size()) {
    throw Error(ErrorKind::failed,
                fmt::format("the store is in format version {}, which needs a newer Penstock", version))
        .hint(fmt::format("this one reads version {}", migrations().size()));
  }
  for (size_t next = version; next < migrations().size(); ++next)
    atomically([&] { run_script(fmt::format("{}; PRAGMA user_version = {}", migrations()[next], next + 1)); });
}

void Store::fail() {
  if (sqlite3_extended_errcode(database_.get()) == SQLITE_CONSTRAINT_UNIQUE)
    throw refusal(409, "that name is taken").with("field", "name");
  const char* file = sqlite3_db_filename(database_.get(), "main");
  throw Error(ErrorKind::failed, fmt::format("the server's store {} failed: {}", file == nullptr ? "" : file,
                                             sqlite3_errmsg(database_.get())));
}

void Store::run_script(const std::string& statements) {
  if (sqlite3_exec(database_.get(), statements.c_str(), nullptr, nullptr, nullptr) != SQLITE_OK) fail();
}

sqlite3_stmt* Store::prepare(const std::string& sql, const Values& values) {
  auto& statement = statements_.try_emplace(sql, nullptr, sqlite3_finalize).first->second;
  if (!statement && sqlite3_prepare_v2(database_.get(), sql.c_str(), -1, std::out_ptr(statement), nullptr) != SQLITE_OK)
    fail();
  for (int i = 0; i < std::ssize(values); ++i) {
    if (bind_value(statement.get(), i + 1, values[i]) != SQLITE_OK) fail();
  }
  return statement.get();
}

Json Store::rows(const std::string& sql, const Values& values) {
  const std::scoped_lock lock(mutex_);
  sqlite3_stmt* statement = prepare(sql, values);
  const std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> reset(statement, sqlite3_reset);
  std::vector<ResultColumn> columns;
  for (int i = 0; i < sqlite3_column_count(statement); ++i) columns.push_back(describe_column(statement, i));
  Json found = Json::array();
  for (int status = sqlite3_step(statement); status != SQLITE_DONE; status = sqlite3_step(statement)) {
    if (status != SQLITE_ROW) fail();
    Json next;
    next.items().reserve(columns.size());
    for (int i = 0; i < std::ssize(columns); ++i) next.append(columns[i].name, read_value(statement, i, columns[i]));
    found.push(std::move(next));
  }
  return found;
}

Json Store::row(const std::string& sql, const Values& values) {
  Json found = rows(sql, values);
  return found.empty() ? Json() : std::move(found.items().front());
}

Json Store::value(const std::string& sql, const Values& values) {
  Json found = row(sql, values);
  return found.empty() ? Json() : std::move(found.items().front());
}

int64_t Store::insert(const std::string& table, const Json& columns) {
  const std::string marks = join_each(columns.names(), ", ", [](const std::string& /*name*/) { return "?"; });
  return value(fmt::format("INSERT INTO {} ({}) VALUES ({}) RETURNING rowid", table, join(columns.names()), marks),
               columns.items())
      .integer();
}

void Store::update(const std::string& table, int64_t id, const Json& columns) {
  if (columns.empty()) return;
  Values values = columns.items();
  values.emplace_back(id);
  execute(fmt::format("UPDATE {} SET {} = ? WHERE rowid = ?", table, join(columns.names(), " = ?, ")), values);
}

void Store::atomically(const std::function<void()>& work, Sync sync) {
  const std::scoped_lock lock(mutex_);
  if (sqlite3_get_autocommit(database_.get()) == 0) return work();
  run_script(sync == Sync::full ? "BEGIN IMMEDIATE" : "PRAGMA synchronous = NORMAL; BEGIN IMMEDIATE");
  try {
    work();
    run_script("COMMIT; PRAGMA synchronous = FULL");
  } catch (...) {
    if (sqlite3_get_autocommit(database_.get()) == 0) run_script("ROLLBACK");
    run_script("PRAGMA synchronous = FULL");
    throw;
  }
}

Where& Where::add(const std::string& condition) {
  sql += " AND (" + condition + ")";
  return *this;
}

Where& Where::add(const std::string& condition, const Json& value) {
  if (value.is_null()) return *this;
  values.insert(values.end(), std::ranges::count(condition, '?'), value);
  return add(condition);
}

}  // namespace penstock::server
