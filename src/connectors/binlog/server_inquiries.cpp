#include "connectors/binlog/server_inquiries.h"

#include <fmt/format.h>
#include <ranges>

#include "connectors/binlog/column_definition.h"
#include "connectors/binlog/dump.h"
#include "connectors/changes/schema_change.h"
#include "connectors/mysql/catalog.h"
#include "connectors/mysql/charset.h"
#include "connectors/mysql/connector.h"
#include "core/strings.h"

namespace penstock::binlog {

ServerInquiries::ServerInquiries(mysql::Connection& connection, const Endpoint& endpoint, const SessionContext& context)
    : connection_(connection),
      endpoint_(endpoint),
      context_(context),
      lookup_(connection.syntax(), [this] { return mysql::open_source(endpoint_, context_); }) {}

Names ServerInquiries::to_utf8(const std::string& charset, uint32_t first, size_t count) {
  return mysql::Charset::ask_server(connection_, charset, first, count);
}

std::string ServerInquiries::charset_of_collation(unsigned id) {
  if (!collations_.contains(id)) {
    collations_[id] = connection_.value(
        fmt::format("SELECT CHARACTER_SET_NAME FROM information_schema.COLLATIONS WHERE ID = {}", id));
  }
  return collations_[id];
}

std::string ServerInquiries::charset_of_space(const std::string& space) {
  const std::string charset =
      connection_.value("SELECT DEFAULT_CHARACTER_SET_NAME FROM information_schema.SCHEMATA WHERE SCHEMA_NAME = " +
                        connection_.syntax().text(space));
  if (charset.empty()) throw changes::cannot_follow({.name = space}, "the database was dropped in the source");
  return charset;
}

std::optional<std::string> ServerInquiries::find_label(const TableName& table, const Field& column, size_t index) {
  const Syntax& syntax = connection_.syntax();
  const std::string name = syntax.name(column.name);
  const uint64_t bit = uint64_t{1} << index % 64;
  // A member of a set comes after as many commas as there are lower members.
  const std::string label =
      column.type.is_set
          ? fmt::format("SUBSTRING_INDEX(SUBSTRING_INDEX({0}, ',', BIT_COUNT(({0} + 0) & {1}) + 1), ',', -1)", name,
                        bit - 1)
          : name;
  const std::string condition = column.type.is_set ? fmt::format("& {}", bit) : fmt::format("= {}", index + 1);
  const Names found =
      connection_.values(fmt::format("SELECT HEX(CONVERT({} USING utf8mb4)) FROM {} WHERE ({} + 0) {} LIMIT 1", label,
                                     syntax.name(table), name, condition));
  return found.empty() ? std::nullopt : from_hex(found.front());
}

std::string ServerInquiries::code_behind(const TableName& table) {
  if (const auto now = Watchdog::Clock::now(); now > code_expires_) {
    code_.clear();
    code_expires_ = now + std::chrono::seconds(1);
  }
  if (!code_.contains(table)) {
    const Syntax& syntax = connection_.syntax();
    code_[table] = join(
        connection_.values(fmt::format(
            "SELECT CONVERT(VIEW_DEFINITION USING utf8mb4) FROM information_schema.VIEWS WHERE TABLE_SCHEMA = {0} AND "
            "TABLE_NAME = {1} UNION ALL SELECT CONVERT(ACTION_STATEMENT USING utf8mb4) FROM "
            "information_schema.TRIGGERS "
            "WHERE EVENT_OBJECT_SCHEMA = {0} AND EVENT_OBJECT_TABLE = {1}",
            syntax.text(catalog_label(table.space)), syntax.text(catalog_label(table.name)))),
        "\n");
  }
  return code_[table];
}

std::vector<Table> ServerInquiries::describe(const TableName& table) {
  return mysql::describe(connection_, {&table, 1});
}

Transactions::Prepared ServerInquiries::find_prepared(const std::string& xid, const FilePosition& commit,
                                                      const Transactions::FindTable& find_table) {
  const Names files = connection_.values("SHOW BINARY LOGS");
  for (const std::string& file : std::views::reverse(files)) {
    const Position start{.place = {file, 4}};
    if (commit.is_before(start.place)) continue;
    Dump dump(endpoint_, context_, start, 0);
    Transactions transactions(start, find_table);
    while (const auto event = dump.wait_for_next()) {
      const Event header = Event::read(*event, false);
      if (file == commit.file && header.end == static_cast<uint32_t>(commit.offset)) break;
      if (transactions.take(*event)) transactions.settle();
      if (transactions.here().file != file) break;
    }
    Transactions::Prepared& open = transactions.prepared();
    if (!open.contains(xid)) continue;
    // What else is open at the end of an earlier file may have ended since.
    if (file != commit.file) std::erase_if(open, [&](const auto& entry) { return entry.first != xid; });
    return std::move(open);
  }
  throw Error(ErrorKind::failed, fmt::format("the rows of the XA transaction {} are in a binlog that was purged", xid))
      .hint(changes::kCopyAgainHint);
}

}  // namespace penstock::binlog
