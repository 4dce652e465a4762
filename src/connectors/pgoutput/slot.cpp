#include "connectors/pgoutput/slot.h"

#include <fmt/format.h>

#include "connectors/changes/patience.h"
#include "connectors/changes/schema_change.h"

namespace penstock::pgoutput {

using changes::kCopyAgainHint;

std::string Slot::ask(std::string_view column) {
  return connection_.value(fmt::format("SELECT {} FROM pg_replication_slots s WHERE slot_name = {}", column,
                                       connection_.syntax().text(name_)));
}

std::vector<Error> Slot::find_obstacles(const Endpoint& endpoint, const SessionContext& context) {
  const TextRow facts = connection_
                            .query(
                                "SELECT current_setting('wal_level'), pg_is_in_recovery(), "
                                "current_setting('max_replication_slots')::int, "
                                "(SELECT count(*) FROM pg_replication_slots), current_setting('max_wal_senders'), "
                                "quote_ident(session_user)")
                            .at(0);
  std::vector<Error> obstacles;
  const auto require = [&](const std::string& why, std::string_view setting, const std::string& value) {
    obstacles.push_back(Error(ErrorKind::failed, why)
                            .hint(fmt::format("ALTER SYSTEM SET {} = {}; and restart the server", setting, value)));
  };
  if (facts[0] != "logical")
    require(fmt::format("wal_level is {}, so the log does not hold rows", *facts[0]), "wal_level", "logical");
  if (facts[1] == "t")
    obstacles.push_back(Error(ErrorKind::failed, "the server is a standby").hint("follow its primary"));
  if (const int64_t most = to_integer(*facts[2]); to_integer(*facts[3]) >= most && !position())
    require("the server has no replication slot left", "max_replication_slots", std::to_string(most + 10));
  try {
    // The right may come from a role of the server's host, so only asking tells.
    const postgres::Connection trial(endpoint, context, postgres::Connection::Role::replication);
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::denied) {
      obstacles.push_back(Error(ErrorKind::denied, "the account may not use replication")
                              .hint(fmt::format("ALTER ROLE {} REPLICATION;", *facts[5])));
    } else if (error.parts().message.contains("max_wal_senders")) {
      require("the server has no WAL sender left", "max_wal_senders", std::to_string(to_integer(*facts[4]) + 10));
    } else {
      throw;
    }
  }
  return obstacles;
}

void Slot::lock() {
  // So that the lock does not long outlive a machine that has gone.
  connection_.run_script(
      "SET tcp_keepalives_idle = 60; SET tcp_keepalives_interval = 10; SET tcp_keepalives_count = 6");
  const uint64_t key = hash_bytes(name_) >> 1;
  const auto takes_lock = [&] { return connection_.value(fmt::format("SELECT pg_try_advisory_lock({})", key)) == "t"; };
  if (changes::wait_until(changes::kLockPatience, takes_lock)) return;
  const std::string holder = connection_.value(
      fmt::format("SELECT pid FROM pg_locks WHERE locktype = 'advisory' AND classid = {} AND objid = {}", key >> 32,
                  key & UINT32_MAX));
  throw changes::already_running(fmt::format("SELECT pg_terminate_backend({})", holder));
}

std::optional<Lsn> Slot::position() {
  const std::string text = ask("confirmed_flush_lsn");
  return text.empty() ? std::nullopt : std::optional(parse_lsn(text));
}

void Slot::create() {
  drop();  // one that a process was killed in the middle of making
  try {
    connection_.query(
        fmt::format("SELECT pg_create_logical_replication_slot({}, 'pgoutput')", connection_.syntax().text(name_)));
  } catch (Error& error) {
    if (error.kind() == ErrorKind::contention)
      error.hint("a new slot waits for every open transaction that has written: end them, or raise settings.timeout");
    throw;
  }
  is_new_ = true;
}

void Slot::take_over(Lsn from) {
  end_reader();
  if (ask("to_jsonb(s) ->> 'wal_status' = 'lost' OR to_jsonb(s) ->> 'invalidation_reason' IS NOT NULL") == "t") {
    throw Error(ErrorKind::failed, fmt::format("the server has invalidated the slot {}, so changes are lost", name_))
        .hint(fmt::format("{}, and raise max_slot_wal_keep_size or idle_replication_slot_timeout", kCopyAgainHint));
  }
  const std::optional<Lsn> kept = position();
  if (kept && *kept <= from) return;
  drop_if_new();
  throw Error(
      ErrorKind::failed,
      fmt::format("the server no longer has the changes from {} on: the slot {} {}", lsn_text(from), name_,
                  kept && !is_new_ ? "has moved on to " + lsn_text(*kept) : "was dropped, or did not exist then"))
      .hint(kCopyAgainHint);
}

void Slot::end_reader() {
  const auto is_free = [&] { return ask("pg_terminate_backend(active_pid)").empty(); };
  if (!changes::wait_until(kConnectTimeout, is_free))
    throw Error(ErrorKind::transient, fmt::format("another session is still reading the slot {}", name_));
}

void Slot::drop() {
  end_reader();
  ask("pg_drop_replication_slot(slot_name)");
}

void Slot::drop_if_new() {
  if (is_new_) drop();
}

}  // namespace penstock::pgoutput
