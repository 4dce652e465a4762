#pragma once

#include <optional>
#include <span>
#include <vector>

#include "connectors/binlog/position.h"
#include "connectors/binlog/statement.h"
#include "connectors/mysql/connection.h"

// What a server says about its binlog in SQL.
namespace penstock::binlog {

// The file, the offset, and the databases that binlog_do_db and binlog_ignore_db name.
TextRow binlog_status(mysql::Connection& connection);
// The end of the binlog, in both forms where the server has GTIDs.
Position log_end(mysql::Connection& connection);
// The end of the binlog, once every transaction before it can be seen. A server writes the binlog first.
Position visible_end(mysql::Connection& connection, std::span<const Followed> tables, const Watchdog& watchdog);

// Stays the same for as long as offsets into the binlog do.
std::string server_identity(mysql::Connection& connection);
Statement definition_of(mysql::Connection& connection, const TableName& table);

// Everything that keeps these tables from being followed.
std::vector<Error> find_obstacles(mysql::Connection& connection, const Endpoint& endpoint,
                                  const SessionContext& context, std::span<const Followed> tables);

}  // namespace penstock::binlog
