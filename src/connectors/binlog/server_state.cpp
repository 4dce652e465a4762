#include "connectors/binlog/server_state.h"

#include <fmt/format.h>

#include "connectors/binlog/event.h"
#include "connectors/changes/patience.h"
#include "core/strings.h"

namespace penstock::binlog {
namespace {

using changes::wait_until;
using mysql::Connection;

std::string status_value(Connection& connection, std::string_view scope_and_name) {
  return connection.query(fmt::format("SHOW {}", scope_and_name)).at(0).at(1).value_or("");
}

// MariaDB tells where in the binlog a snapshot is.
bool snapshot_has_reached(Connection& connection, const FilePosition& end) {
  connection.query("START TRANSACTION WITH CONSISTENT SNAPSHOT");
  const FilePosition seen{
      status_value(connection, "STATUS LIKE 'binlog_snapshot_file'"),
      static_cast<uint64_t>(to_integer(status_value(connection, "STATUS LIKE 'binlog_snapshot_position'")))};
  connection.query("COMMIT");
  return !seen.is_before(end);
}

// From when a transaction enters the binlog until it has committed, MySQL counts it in one of these.
bool nobody_is_committing(Connection& connection) {
  return status_value(connection, "GLOBAL STATUS LIKE 'Ongoing_anonymous_transaction_count'") == "0" &&
         connection.value("SELECT @@global.gtid_owned").empty();
}

// A table can be locked only once those who wrote to it have committed. Others wait for a second at most.
bool writers_have_committed(Connection& connection, std::span<const Followed> tables, size_t& passed) {
  try {
    connection.query("SET SESSION lock_wait_timeout = 1");
    for (; passed < tables.size(); ++passed) {
      connection.query("LOCK TABLES " + connection.syntax().name(tables[passed].table.name) + " READ");
      connection.query("UNLOCK TABLES");
    }
  } catch (const Error& error) {
    if (!is_refusal(error) && error.kind() != ErrorKind::contention) throw;
  }
  return passed == tables.size();
}

bool wait_for_commits(Connection& connection, std::span<const Followed> tables, const Watchdog& watchdog) {
  constexpr std::chrono::seconds kBetweenLocks{1};
  const std::string lock_wait = connection.value("SELECT @@lock_wait_timeout");
  size_t passed = 0;
  const bool committed = wait_until(watchdog.timeout(), [&] {
    return wait_until(kBetweenLocks, [&] { return nobody_is_committing(connection); }) ||
           writers_have_committed(connection, tables, passed);
  });
  connection.query("SET SESSION lock_wait_timeout = " + lock_wait);
  return committed;
}

}  // namespace

TextRow binlog_status(Connection& connection) {
  constexpr unsigned long kRenamedIn = 80200;
  const bool renamed = !connection.server().mariadb && connection.server().version >= kRenamedIn;
  TextRows rows = connection.query(renamed ? "SHOW BINARY LOG STATUS" : "SHOW MASTER STATUS");
  if (rows.empty()) throw Error(ErrorKind::failed, "the server keeps no binlog").hint("restart it with log_bin set");
  return std::move(rows.front());
}

Position log_end(Connection& connection) {
  // The GTIDs come first, so that they lie at or before the offset.
  const TextRow gtids = connection
                            .query(connection.server().mariadb ? "SELECT 'ON', @@global.gtid_binlog_pos"
                                                               : "SELECT @@global.gtid_mode, @@global.gtid_executed")
                            .at(0);
  const TextRow status = binlog_status(connection);
  return {.place = {status[0].value_or(""), static_cast<uint64_t>(to_integer(status[1].value_or("")))},
          .gtids = gtids[0] == "ON" ? GtidSet::parse(gtids[1].value_or("")) : std::nullopt};
}

Position visible_end(Connection& connection, std::span<const Followed> tables, const Watchdog& watchdog) {
  Position end = log_end(connection);
  // MySQL counts a GTID as executed only after its transaction has committed.
  const bool visible = connection.server().mariadb
                           ? wait_until(watchdog.timeout(), [&] { return snapshot_has_reached(connection, end.place); })
                           : end.gtids || wait_for_commits(connection, tables, watchdog);
  if (visible) return end;
  throw Error(ErrorKind::contention, "timed out waiting for the transactions at the end of the binlog to commit")
      .hint("on a MySQL server that is never quiet, set gtid_mode = ON or grant the account LOCK TABLES");
}

std::string server_identity(Connection& connection) {
  return connection.value(connection.server().mariadb ? "SELECT @@server_id" : "SELECT @@server_uuid");
}

Statement definition_of(Connection& connection, const TableName& table) {
  const std::string sql =
      connection.query("SHOW CREATE TABLE " + connection.syntax().name(table)).at(0).at(1).value_or("");
  Tokens tokens(sql, {.mariadb = connection.server().mariadb, .space = table.space});
  return read_statement(tokens);
}

}  // namespace penstock::binlog
