#include "connectors/gauss/catalog.h"

#include <fmt/format.h>
#include <algorithm>
#include <map>

#include "connectors/postgres/types.h"
#include "core/strings.h"
#include "sql/create_table.h"

namespace penstock::gauss {
namespace {

using postgres::Wire;

constexpr std::string_view kReadableKinds = "('r', 'p', 'v', 'm', 'f')";
constexpr int64_t kPageBytes = 8192, kUsualRowBytes = 150;
// What describe_type needs of a type `t`, and of the type `b` under it if it is a domain.
constexpr std::string_view kTypeColumns = "b.oid, b.typname, b.typtype, t.typtypmod";
constexpr std::string_view kBaseType =
    "JOIN pg_type b ON b.oid = CASE WHEN t.typtype = 'd' THEN t.typbasetype ELSE t.oid END";

std::string text(const TextRow& row, size_t column) { return row[column].value_or(""); }

// `row` starts with kTypeColumns and the type's full name.
Field describe_type(const Connection& connection, const TextRow& row, int64_t modifier) {
  const std::string name = text(row, 1);
  postgres::CatalogType type{.oid = static_cast<uint32_t>(to_integer(text(row, 0))),
                             .modifier = static_cast<int>(std::max(modifier, to_integer(text(row, 3)))),
                             .declared = text(row, 4),
                             .is_enum = row[2] == "e"};
  if (name == "nvarchar2" || name == "clob") type.oid = static_cast<uint32_t>(Wire::varchar);
  Field field = postgres::field_of(type);
  if (name == "int1") field.type = Type::integer(8, true);
  field.limits.binary_as_hex = name == "blob" || name == "raw";  // their text is hexadecimal
  if (field.type.kind == Kind::number) field.limits.non_finite = false;
  if (field.type.kind != Kind::text) return field;
  field.limits.empty = connection.text_rules().keeps_empty;
  if (connection.text_rules().counts_bytes && (name == "varchar" || name == "bpchar"))
    field.limits.max_bytes = field.type.length;
  return field;
}

using Tables = std::map<std::string, Table>;  // by OID

std::string oids(const Tables& tables) {
  return join_each(tables, ", ", [](const auto& entry) { return entry.first; });
}

Tables read_tables(Connection& connection, std::span<const TableName> names) {
  const auto list = [&](std::string TableName::* part) {
    return join_each(names, ", ", [&](const TableName& name) { return connection.syntax().text(name.*part); });
  };
  Tables tables;
  for (const TextRow& row : connection.query(
           fmt::format("SELECT c.oid, nspname, relname, obj_description(c.oid, 'pg_class'), reltuples::int8, "
                       "relpages::int8, relkind FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace "
                       "WHERE nspname IN ({}) AND relname IN ({}) AND relkind IN {}",
                       list(&TableName::space), list(&TableName::name), kReadableKinds))) {
    const TableName name{text(row, 1), text(row, 2)};
    if (!std::ranges::contains(names, name)) continue;
    const int64_t rows = std::max<int64_t>(to_integer(text(row, 4)), 0);
    tables[text(row, 0)] = {.name = name,
                            .comment = text(row, 3),
                            .rows = rows,
                            .bytes = std::max(to_integer(text(row, 5)) * kPageBytes, rows * kUsualRowBytes),
                            .is_view = row[6] == "v" || row[6] == "f"};
  }
  return tables;
}

using ColumnNames = std::map<std::pair<std::string, std::string>, std::string>;  // by table and number

ColumnNames read_columns(Connection& connection, Tables& tables) {
  ColumnNames names;
  for (const TextRow& row : connection.query(fmt::format(
           "SELECT {}, format_type(atttypid, atttypmod), atttypmod, attrelid, attnum, attname, attnotnull, "
           "atthasdef, col_description(attrelid, attnum) FROM pg_attribute JOIN pg_type t ON t.oid = "
           "atttypid {} WHERE attrelid IN ({}) AND attnum > 0 AND NOT attisdropped ORDER BY attrelid, attnum",
           kTypeColumns, kBaseType, oids(tables)))) {
    Field& field = tables[text(row, 6)].fields.emplace_back(describe_type(connection, row, to_integer(text(row, 5))));
    field.name = names[{text(row, 6), text(row, 7)}] = text(row, 8);
    field.nullable = row[9] != "t";
    field.has_default = row[10] == "t";
    field.comment = text(row, 11);
    field.limits.binary_as_hex |= holds_hex(field);
  }
  return names;
}

void read_keys(Connection& connection, Tables& tables, ColumnNames& names) {
  for (const TextRow& row : connection.query(
           fmt::format("SELECT indrelid, indisprimary, indisunique, indkey FROM pg_index WHERE indrelid IN ({}) "
                       "AND indisvalid AND indpred IS NULL",
                       oids(tables)))) {
    Table& table = tables[text(row, 0)];
    Names columns;
    const std::string numbers = text(row, 3);
    for (const std::string_view number : split(numbers, ' ')) {
      // An index over all partitions ends in a system column. An expression has the number 0, and so no name.
      if (!number.starts_with('-')) columns.push_back(names[{text(row, 0), std::string(number)}]);
    }
    if (columns.empty()) continue;
    if (!columns.front().empty()) table.indexed.push_back(columns.front());
    if (row[1] == "t") {
      table.key = std::move(columns);
    } else if (row[2] == "t") {
      table.unique_keys.push_back(std::move(columns));
    }
  }
}

}  // namespace

Names list_spaces(Connection& connection) {
  // The products bring many schemas of their own, all made before the first OID that a user's object gets.
  return connection.values(
      "SELECT nspname FROM pg_namespace WHERE nspname = 'public' OR oid >= 16384 AND nspname !~ '^pg_' ORDER BY 1");
}

std::vector<Catalog::Entry> list_tables(Connection& connection, const std::string& space) {
  std::vector<Catalog::Entry> entries;
  for (const TextRow& row : connection.query(
           fmt::format("SELECT relname, relkind NOT IN ('r', 'p') OR c.oid IN (SELECT inhrelid FROM pg_inherits) "
                       "FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace "
                       "WHERE nspname = {} AND relkind IN {} ORDER BY 1",
                       connection.syntax().text(space), kReadableKinds)))
    entries.push_back({.name = text(row, 0), .derived = row[1] == "t"});
  return entries;
}

std::vector<Table> describe(Connection& connection, std::span<const TableName> names) {
  Tables tables = names.empty() ? Tables() : read_tables(connection, names);
  if (tables.empty()) return {};
  ColumnNames columns = read_columns(connection, tables);
  read_keys(connection, tables, columns);
  std::vector<Table> result;
  for (auto& [oid, table] : tables) result.push_back(std::move(table));
  return result;
}

Schema describe_query(Connection& connection, const std::string& query) {
  Schema fields;
  for (const Connection::ResultColumn& column : connection.describe(query)) {
    const TextRows type =
        connection.query(fmt::format("SELECT {}, format_type(t.oid, {}) FROM pg_type t {} WHERE t.oid = {}",
                                     kTypeColumns, column.modifier, kBaseType, column.type));
    fields.push_back(type.empty() ? Field() : describe_type(connection, type.front(), column.modifier));
    fields.back().name = column.name;
  }
  return fields;
}

// Some releases let only an administrator end a session. It then ends by itself, once it finds its client gone.
void evict(Connection& connection, const std::string& token) {
  connection.try_query(
      "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE usename = session_user AND application_name LIKE " +
      connection.syntax().text(token + "%"));
}

}  // namespace penstock::gauss
