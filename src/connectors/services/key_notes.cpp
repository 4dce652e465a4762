#include "connectors/services/key_notes.h"

#include <fmt/format.h>
#include <sqlite3.h>

#include "core/error.h"

namespace penstock {
namespace {

constexpr int kFormatVersion = 1;

}  // namespace

class KeyNotes::Statement {
 public:
  Statement(const KeyNotes& notes, const std::string& sql) : notes_(notes) {
    notes.check(sqlite3_prepare_v2(notes.database_.get(), sql.c_str(), -1, &statement_, nullptr));
  }
  Statement(const Statement&) = delete;
  Statement& operator=(const Statement&) = delete;
  ~Statement() { sqlite3_finalize(statement_); }

  Statement& with(int64_t key) {
    sqlite3_reset(statement_);
    notes_.check(sqlite3_bind_int64(statement_, 1, key));
    return *this;
  }
  Statement& with(const Column& keys, size_t row) {
    return keys.layout() == Layout::word ? with(keys.get<int64_t>(row)) : with(keys.bytes(row));
  }
  Statement& with(std::string_view key) {
    sqlite3_reset(statement_);
    notes_.check(sqlite3_bind_blob64(statement_, 1, key.data(), key.size(), SQLITE_STATIC));
    return *this;
  }

  // The first value of the next row.
  std::optional<int64_t> next() {
    const int result = sqlite3_step(statement_);
    if (result == SQLITE_ROW) return sqlite3_column_int64(statement_, 0);
    if (result != SQLITE_DONE) notes_.check(result);
    return std::nullopt;
  }

 private:
  const KeyNotes& notes_;
  sqlite3_stmt* statement_ = nullptr;
};

KeyNotes::KeyNotes(std::filesystem::path file, int64_t collection_id)
    : file_(std::move(file)), database_(nullptr, sqlite3_close) {
  std::error_code reported_below;
  create_directories(file_.parent_path(), reported_below);
  sqlite3* opened = nullptr;
  const int result = sqlite3_open_v2(file_.c_str(), &opened,
                                     SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX, nullptr);
  database_.reset(opened);
  check(result);
  execute(
      "PRAGMA locking_mode = EXCLUSIVE; PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA cache_size = "
      "-16384");
  if (value("PRAGMA user_version") > kFormatVersion) {
    throw Error(ErrorKind::failed,
                "the unfinished run recorded in " + file_.string() + " was started by a newer Penstock")
        .hint("finish it with that release, or pass --restart");
  }
  execute(fmt::format(
      "BEGIN; PRAGMA user_version = {0}; CREATE TABLE IF NOT EXISTS keys (key PRIMARY KEY, round) WITHOUT ROWID; "
      "CREATE TABLE IF NOT EXISTS load (collection, was_empty, without_reply, last_round); "
      "DELETE FROM load WHERE collection <> {1}; DELETE FROM keys WHERE NOT EXISTS (SELECT 1 FROM load); "
      "INSERT INTO load SELECT {1}, 0, 0, 0 WHERE NOT EXISTS (SELECT 1 FROM load); "
      "UPDATE load SET last_round = last_round + (1 << 40); COMMIT",
      kFormatVersion, collection_id));
  first_round_ = round_ = value("SELECT last_round FROM load");
}

KeyNotes::~KeyNotes() {
  try {
    if (value("SELECT without_reply + EXISTS (SELECT 1 FROM keys) FROM load") != 0) return;
  } catch (const Error&) {
    return;
  }
  database_.reset();
  std::error_code ignored;
  remove(file_, ignored);
  remove(file_.parent_path(), ignored);  // if it is empty
}

void KeyNotes::check(int result) const {
  if (result == SQLITE_OK) return;
  if (result == SQLITE_BUSY)
    throw Error(ErrorKind::failed, "the same load is already running").hint("wait for it to end");
  throw Error(ErrorKind::failed,
              fmt::format("cannot note the inserted keys in {}: {}", file_.string(), sqlite3_errmsg(database_.get())))
      .hint("check that PENSTOCK_HOME can be written to, and has room");
}

void KeyNotes::execute(const std::string& sql) {
  check(sqlite3_exec(database_.get(), sql.c_str(), nullptr, nullptr, nullptr));
}

int64_t KeyNotes::value(const std::string& sql) { return Statement(*this, sql).next().value_or(0); }

void KeyNotes::start_on_empty_collection() { execute("UPDATE load SET was_empty = 1, without_reply = 0"); }

bool KeyNotes::started_on_empty_collection() { return value("SELECT was_empty FROM load") != 0; }

KeyNotes::Claim KeyNotes::claim(const Column& keys, const std::vector<bool>& is_stored) {
  using enum Claim::Outcome;
  const std::scoped_lock lock(mutex_);
  Claim claim;
  execute("BEGIN");
  {
    Statement add(*this, fmt::format("INSERT OR IGNORE INTO keys VALUES (?, {})", round_));
    Statement find(*this, "SELECT round FROM keys WHERE key = ?");
    Statement renew(*this, fmt::format("UPDATE keys SET round = {} WHERE key = ?", round_));
    for (size_t row = 0; row < is_stored.size() && claim.outcome <= sent_before; ++row) {
      add.with(keys, row).next();
      if (sqlite3_changes(database_.get()) != 0) {
        if (is_stored[row]) claim = {stored_by_another, row};
        continue;
      }
      const int64_t round = find.with(keys, row).next().value_or(0);
      claim = {round < first_round_ || undone_.contains(round) ? sent_before : repeated, row};
      renew.with(keys, row).next();
    }
  }
  execute(claim.outcome <= sent_before ? "COMMIT" : "ROLLBACK");
  return claim;
}

void KeyNotes::forget(std::string_view key) {
  const std::scoped_lock lock(mutex_);
  Statement(*this, "DELETE FROM keys WHERE key = ?").with(key).next();
}

void KeyNotes::mark() { ++round_; }

void KeyNotes::undo() { undone_.insert(round_++); }

void KeyNotes::note_request(size_t rows) {
  const std::scoped_lock lock(mutex_);
  execute(fmt::format("UPDATE load SET without_reply = without_reply + {}", rows));
}

void KeyNotes::note_reply(size_t rows, std::span<const int64_t> keys) {
  const std::scoped_lock lock(mutex_);
  execute(fmt::format("BEGIN; UPDATE load SET without_reply = without_reply - {}", rows));
  Statement add(*this, "INSERT OR IGNORE INTO keys VALUES (?, 0)");
  for (const int64_t key : keys) add.with(key).next();
  execute("COMMIT");
}

int64_t KeyNotes::rows_without_reply() { return value("SELECT without_reply FROM load"); }

std::vector<int64_t> KeyNotes::first_keys(size_t most) {
  std::vector<int64_t> keys;
  Statement select(*this, fmt::format("SELECT key FROM keys ORDER BY key LIMIT {}", most));
  while (const auto key = select.next()) keys.push_back(*key);
  return keys;
}

void KeyNotes::forget_up_to(int64_t key) { execute(fmt::format("DELETE FROM keys WHERE key <= {}", key)); }

}  // namespace penstock
