#include "connectors/mysql/catalog.h"

#include <fmt/format.h>
#include <algorithm>
#include <map>
#include <set>

#include "connectors/mysql/types.h"
#include "core/strings.h"
#include "sql/create_table.h"

namespace penstock::mysql {
namespace {

std::string text(const TextRow& row, size_t column) { return row[column].value_or(""); }

// Reads the tables of one database.
class Describer {
 public:
  Describer(Connection& connection, std::string space, const Names& names)
      : connection_(connection), space_(std::move(space)), wanted_(names.begin(), names.end()) {
    const Syntax& syntax = connection.syntax();
    where_ = fmt::format(" WHERE TABLE_SCHEMA = {} AND TABLE_NAME IN ({})", syntax.text(space_),
                         join_each(names, ", ", [&](const std::string& name) { return syntax.text(name); }));
  }

  void append_to(std::vector<Table>& result) {
    read_tables();
    if (tables_.empty()) return;
    read_columns();
    if (connection_.server().mariadb) find_json_columns();
    read_keys();
    for (auto& [name, table] : tables_) {
      // The size on disk lags behind a recent load for longer than the row count does.
      table.bytes = std::max(table.bytes, table.rows * 8 * std::ssize(table.fields));
      result.push_back(std::move(table));
    }
  }

 private:
  Table* find(const TextRow& row) {
    const auto found = tables_.find(text(row, 0));
    return found == tables_.end() ? nullptr : &found->second;
  }

  void read_tables() {
    const Server& server = connection_.server();
    for (const TextRow& row :
         connection_.query("SELECT TABLE_NAME, TABLE_TYPE, ENGINE, TABLE_ROWS, DATA_LENGTH, TABLE_COMMENT "
                           "FROM information_schema.TABLES" +
                           where_)) {
      if (!server.names_ignore_case && !wanted_.contains(text(row, 0))) continue;
      const bool is_view = text(row, 1).ends_with("VIEW");
      constexpr std::string_view kWithoutRollback[] = {"myisam", "aria", "memory", "csv", "archive", "mrg_myisam"};
      tables_[text(row, 0)] = {.name = {space_, text(row, 0)},
                               .comment = is_view ? "" : text(row, 5),
                               .rows = to_integer(text(row, 3)),
                               .bytes = to_integer(text(row, 4)),
                               .is_view = is_view,
                               .transactional = !std::ranges::contains(kWithoutRollback, lower(text(row, 2)))};
    }
  }

  void read_columns() {
    const bool keeps_zero = connection_.server().sql_mode.contains("NO_AUTO_VALUE_ON_ZERO");
    TextRows rows = connection_.query(
        "SELECT TABLE_NAME, ORDINAL_POSITION, COLUMN_NAME, COLUMN_TYPE, CHARACTER_SET_NAME, COLLATION_NAME, "
        "IS_NULLABLE, "
        "COLUMN_DEFAULT, EXTRA, COLUMN_COMMENT FROM information_schema.COLUMNS" +
        where_);
    std::ranges::stable_sort(rows, {}, [](const TextRow& row) { return to_integer(*row[1]); });
    for (const TextRow& row : rows) {
      Table* table = find(row);
      if (table == nullptr) continue;
      Field& field = table->fields.emplace_back(field_from_catalog(text(row, 2), text(row, 3), text(row, 4)));
      const std::string extra = text(row, 8);
      field.native.collation = text(row, 5);
      field.nullable = row[6] == "YES";
      field.generated = extra.contains("VIRTUAL") || extra.contains("STORED");
      const bool spells_null = connection_.server().mariadb && row[7] == "NULL";
      field.has_default = (row[7] && !spells_null) || extra.contains("auto_increment");
      field.comment = text(row, 9);
      field.limits.binary_as_hex = holds_hex(field);
      if (field.type.kind == Kind::instant && connection_.server().mariadb) field.limits.max += kTimestampSpan;
      if (extra.contains("auto_increment") && !keeps_zero) field.limits.min = 1;  // the server would renumber a 0
    }
  }

  // MariaDB's JSON is a LONGTEXT with a check.
  void find_json_columns() {
    const auto is_long_text = [](const Field& field) {
      return field.native.name == "longtext" && field.native.collation == "utf8mb4_bin";
    };
    if (std::ranges::none_of(tables_,
                             [&](const auto& entry) { return std::ranges::any_of(entry.second.fields, is_long_text); }))
      return;
    for (const TextRow& row : connection_.query(
             "SELECT TABLE_NAME, CHECK_CLAUSE FROM (SELECT CONSTRAINT_SCHEMA AS TABLE_SCHEMA, TABLE_NAME, CHECK_CLAUSE "
             "FROM information_schema.CHECK_CONSTRAINTS WHERE CONSTRAINT_SCHEMA = " +
             connection_.syntax().text(space_) + ") c" + where_)) {
      Table* table = find(row);
      if (table == nullptr) continue;
      for (Field& field : table->fields) {
        if (!is_long_text(field) || row[1] != "json_valid(" + connection_.syntax().name(field.name) + ")") continue;
        field.type = Type::of(Kind::json);
        field.native.name = "json";
      }
    }
  }

  void read_keys() {
    std::map<std::pair<Table*, std::string>, Names> unique;
    for (const TextRow& row :
         connection_.query("SELECT TABLE_NAME, INDEX_NAME, NON_UNIQUE, SEQ_IN_INDEX, COLUMN_NAME, SUB_PART, INDEX_TYPE "
                           "FROM information_schema.STATISTICS" +
                           where_ + " ORDER BY SEQ_IN_INDEX")) {
      Table* table = find(row);
      if (table == nullptr) continue;
      if (row[3] == "1" && row[4] && !row[5] && row[6] == "BTREE") table->indexed.push_back(*row[4]);
      if (row[2] != "0") continue;
      // MariaDB adds a hidden column to the key of a table with system versioning.
      if (row[1] == "PRIMARY" && find_field(table->fields, text(row, 4))) table->key.push_back(text(row, 4));
      // A key on a prefix or an expression is one more way to collide, under a name that matches no column.
      if (row[1] != "PRIMARY" || row[5]) unique[{table, text(row, 1)}].push_back(row[5] ? "" : text(row, 4));
    }
    for (auto& [index, columns] : unique) index.first->unique_keys.push_back(std::move(columns));
  }

  Connection& connection_;
  std::string space_;
  std::set<std::string> wanted_;
  std::string where_;
  std::map<std::string, Table> tables_;
};

}  // namespace

Names list_spaces(Connection& connection) {
  return connection.values(
      "SELECT SCHEMA_NAME FROM information_schema.SCHEMATA WHERE SCHEMA_NAME NOT IN "
      "('mysql', 'sys', 'information_schema', 'performance_schema') ORDER BY 1");
}

std::vector<Catalog::Entry> list_tables(Connection& connection, const std::string& space) {
  std::vector<Catalog::Entry> entries;
  for (const TextRow& row :
       connection.query("SELECT TABLE_NAME, TABLE_TYPE FROM information_schema.TABLES WHERE TABLE_SCHEMA = " +
                        connection.syntax().text(space) + " ORDER BY 1")) {
    entries.push_back({.name = text(row, 0), .derived = text(row, 1).ends_with("VIEW") || row[1] == "SEQUENCE"});
  }
  return entries;
}

std::vector<Table> describe(Connection& connection, std::span<const TableName> names) {
  constexpr size_t kNamesPerQuery = 2000;
  std::map<std::string, std::vector<Names>> groups;
  for (const TableName& name : names) {
    std::vector<Names>& chunks = groups[name.space];
    if (chunks.empty() || chunks.back().size() == kNamesPerQuery) chunks.emplace_back();
    chunks.back().push_back(name.name);
  }
  std::vector<Table> tables;
  for (const auto& [space, chunks] : groups) {
    for (const Names& chunk : chunks) Describer(connection, space, chunk).append_to(tables);
  }
  return tables;
}

void evict(Connection& connection, const std::string& token) {
  if (connection.server().plain_sql) return;
  const std::string sessions =
      fmt::format("SELECT ID FROM information_schema.PROCESSLIST WHERE IS_USED_LOCK(CONCAT({}, ID)) = ID",
                  connection.syntax().text(token));
  for (const std::string& id : connection.values(sessions)) connection.try_query("KILL " + id);
}

}  // namespace penstock::mysql
