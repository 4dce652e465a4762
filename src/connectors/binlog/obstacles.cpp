#include <fmt/format.h>
#include <mysqld_error.h>
#include <algorithm>
#include <map>

#include "connectors/binlog/dump.h"
#include "connectors/binlog/server_state.h"
#include "connectors/binlog/table_layout.h"
#include "connectors/changes/schema_change.h"
#include "core/strings.h"

namespace penstock::binlog {
namespace {

class Inspection {
 public:
  Inspection(mysql::Connection& connection, std::span<const Followed> tables)
      : connection_(connection), tables_(tables) {
    for (const TextRow& row :
         connection.query("SHOW GLOBAL VARIABLES WHERE Variable_name IN ('log_bin', 'binlog_format', "
                          "'binlog_row_image', 'log_slave_updates', 'log_replica_updates')")) {
      settings_[*row[0]] = row[1].value_or("");
    }
  }

  std::vector<Error> run(const Endpoint& endpoint, const SessionContext& context) {
    const bool has_log = settings_["log_bin"] == "ON";
    if (!has_log)
      add("the server keeps no binlog: log_bin is OFF", "set log_bin in its configuration file, and restart it");
    require_setting("binlog_format", "ROW");
    require_setting("binlog_row_image", "FULL");
    needing("REPLICATION CLIENT", [&] {
      if (has_log) check_filters(binlog_status(connection_));
    });
    needing("REPLICATION SLAVE", [&] {
      if (has_log) try_dump(endpoint, context);
    });
    check_replica();
    for (const Followed& followed : tables_) check_table(followed);
    return std::move(obstacles_);
  }

 private:
  void add(const std::string& message, const std::string& cure) {
    obstacles_.push_back(Error(ErrorKind::failed, message).hint(cure));
  }

  void require_setting(const std::string& name, const std::string& wanted) {
    if (settings_[name] == wanted) return;
    const bool mariadb = connection_.server().mariadb;
    add(fmt::format("{} is {}, so the binlog does not hold whole rows", name, settings_[name]),
        fmt::format("SET {} {} = '{}';{} sessions that are open keep the old value", mariadb ? "GLOBAL" : "PERSIST",
                    name, wanted, mariadb ? " add it to the configuration file too;" : ""));
  }

  template <typename Action>
  void needing(std::string_view privilege, Action action) {
    try {
      action();
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::denied && error.parts().code != std::to_string(ER_ACCESS_DENIED_ERROR)) throw;
      const std::string account = connection_.value("SELECT CURRENT_USER()");
      const size_t at = account.rfind('@');
      const Syntax& syntax = connection_.syntax();
      obstacles_.push_back(
          Error(ErrorKind::denied, fmt::format("the account lacks {}", privilege))
              .hint(fmt::format("GRANT {} ON *.* TO {}@{};", privilege, syntax.text(account.substr(0, at)),
                                syntax.text(account.substr(at + 1)))));
    }
  }

  // The privilege may come from a role, so only asking tells. A file that does not exist will do for that.
  static void try_dump(const Endpoint& endpoint, const SessionContext& context) {
    try {
      Dump(endpoint, context, {.place = {"none.0", 4}}, 0).wait_for_next();
    } catch (const Error& error) {
      if (error.parts().code != std::to_string(ER_MASTER_FATAL_ERROR_READING_BINLOG)) throw;
    }
  }

  void check_filters(const TextRow& status) {
    const std::string only = status[2].value_or(""), never = status[3].value_or("");
    if (only.empty() && never.empty()) return;
    for (const Followed& followed : tables_) {
      const std::string& space = followed.table.name.space;
      if (only.empty() ? !std::ranges::contains(split(never, ','), space)
                       : std::ranges::contains(split(only, ','), space))
        continue;
      return add(fmt::format("the binlog leaves out the database {}", space),
                 "change binlog_do_db or binlog_ignore_db in the server's configuration file, and restart it");
    }
  }

  void check_replica() {
    if (settings_["log_slave_updates"] == "ON" || settings_["log_replica_updates"] == "ON") return;
    const bool replicates =
        connection_.server().mariadb
            ? connection_.query("SHOW GLOBAL STATUS LIKE 'Slaves_running'").at(0).at(1) != "0"
            : connection_.try_query("SHOW REPLICA STATUS") && !connection_.query("SHOW REPLICA STATUS").empty();
    if (replicates) {
      add("the server is a replica that leaves what it replicates out of its own binlog",
          "follow its source, or restart it with log_replica_updates (in MariaDB, log_slave_updates)");
    }
  }

  void check_table(const Followed& followed) {
    const TableName& name = followed.table.name;
    if (followed.table.is_view) {
      obstacles_.push_back(changes::cannot_follow(name, "a view has no changes in the binlog", "follow its tables"));
      return;
    }
    const Statement definition = definition_of(connection_, name);
    if (!definition.unlogged.empty()) {
      obstacles_.push_back(changes::cannot_follow(name, "a table with system versioning cannot be followed",
                                                  "copy it with an incremental batch run"));
    } else if (auto problem = unlogged_changes(definition, followed)) {
      obstacles_.push_back(std::move(*problem));
    }
  }

  mysql::Connection& connection_;
  std::span<const Followed> tables_;
  std::map<std::string, std::string> settings_;
  std::vector<Error> obstacles_;
};

}  // namespace

std::vector<Error> find_obstacles(mysql::Connection& connection, const Endpoint& endpoint,
                                  const SessionContext& context, std::span<const Followed> tables) {
  return Inspection(connection, tables).run(endpoint, context);
}

}  // namespace penstock::binlog
