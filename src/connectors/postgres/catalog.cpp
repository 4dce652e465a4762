#include "connectors/postgres/catalog.h"

#include <fmt/format.h>
#include <algorithm>
#include <map>

#include "connectors/postgres/types.h"
#include "core/strings.h"

namespace penstock::postgres {
namespace {

constexpr std::string_view kReadableKinds = "('r', 'p', 'v', 'm', 'f')";

std::string text(const TextRow& row, size_t column) { return row[column].value_or(""); }

using TypeId = std::pair<int64_t, int64_t>;  // OID and modifier

struct Container {
  Field* field;
  Nesting nesting;
  TypeId base;  // under any domain
};

Nesting nesting_of(const std::string& receive) {
  if (receive == "array_recv") return Nesting::array;
  if (receive == "range_recv") return Nesting::range;
  if (receive == "multirange_recv") return Nesting::ranges;
  return receive == "record_recv" ? Nesting::record : Nesting::none;
}

void resolve_types(Connection& connection, std::map<TypeId, Field>& fields);

void resolve_members(Connection& connection, const std::vector<Container>& containers) {
  if (containers.empty()) return;
  Names wanted;
  for (const Container& each : containers)
    wanted.push_back(fmt::format("({}, {}::oid, {})", wanted.size(), each.base.first, each.base.second));
  // An array's modifier is its element's. Servers without multiranges lack the column that names them.
  const bool has_ranges = std::ranges::contains(containers, Nesting::ranges, &Container::nesting);
  const TextRows rows = connection.query(fmt::format(
      "WITH v(n, o, m) AS (VALUES {}) SELECT n, typelem, m, 0 FROM v JOIN pg_type t ON t.oid = o AND typelem <> 0 "
      "UNION ALL SELECT n, rngsubtype, -1, 0 FROM v JOIN pg_range ON o IN (rngtypid{}) "
      "UNION ALL SELECT n, atttypid, atttypmod, attnum FROM v JOIN pg_type t ON t.oid = o "
      "JOIN pg_attribute ON attrelid = typrelid AND attnum > 0 AND NOT attisdropped ORDER BY 4",
      join(wanted), has_ranges ? ", rngmultitypid" : ""));
  const auto type_id = [](const TextRow& row) { return TypeId{to_integer(*row[1]), to_integer(*row[2])}; };
  std::map<TypeId, Field> types;
  for (const TextRow& row : rows) types.try_emplace(type_id(row));
  resolve_types(connection, types);
  for (const TextRow& row : rows) {
    const Container& container = containers[to_integer(*row[0])];
    container.field->nesting = container.nesting;
    container.field->members.push_back(types[type_id(row)]);
  }
}

// Fills in a nameless field for each type.
void resolve_types(Connection& connection, std::map<TypeId, Field>& fields) {
  if (fields.empty()) return;
  const std::string wanted = join_each(fields, ", ", [](const auto& entry) {
    return fmt::format("({}::oid, {})", entry.first.first, entry.first.second);
  });
  std::vector<Container> containers;
  for (const TextRow& row :
       connection.query(fmt::format("WITH RECURSIVE r(declared, declared_mod, base, base_mod) AS (SELECT o, m, o, m "
                                    "FROM (VALUES {}) v(o, m) UNION ALL "
                                    "SELECT declared, declared_mod, typbasetype, greatest(base_mod, typtypmod) FROM r "
                                    "JOIN pg_type t ON t.oid = base AND typtype = 'd') "
                                    "SELECT declared, declared_mod, base, base_mod, format_type(declared, "
                                    "declared_mod), typtype = 'e', scale(0::money::numeric), typreceive::text "
                                    "FROM r JOIN pg_type t ON t.oid = base AND typtype <> 'd'",
                                    wanted))) {
    const std::string receive = std::string(split(*row[7], '.').back());
    Field& field = fields[{to_integer(*row[0]), to_integer(*row[1])}] =
        field_of({.oid = static_cast<uint32_t>(to_integer(*row[2])),
                  .modifier = static_cast<int>(to_integer(*row[3])),
                  .declared = text(row, 4),
                  .is_enum = row[5] == "t",
                  .money_scale = static_cast<int>(to_integer(*row[6])),
                  .receive = receive});
    if (const Nesting nesting = nesting_of(receive); nesting != Nesting::none)
      containers.push_back({&field, nesting, {to_integer(*row[2]), to_integer(*row[3])}});
  }
  resolve_members(connection, containers);
}

using Tables = std::map<std::string, Table>;  // by OID

std::string oid_array(const Tables& tables) {
  return "'{" + join_each(tables, ",", [](const auto& entry) { return entry.first; }) + "}'::oid[]";
}

Tables read_tables(Connection& connection, std::span<const TableName> names) {
  const Syntax& syntax = connection.syntax();
  const std::string wanted = join_each(names, ", ", [&](const TableName& name) {
    return fmt::format("({}, {})", syntax.text(name.space), syntax.text(name.name));
  });
  Tables tables;
  for (const TextRow& row : connection.query(
           fmt::format("SELECT c.oid, s, t, obj_description(c.oid, 'pg_class'), c.reltuples::int8, "
                       "CASE WHEN relkind = 'p' THEN (SELECT sum(pg_table_size(relid)) FROM pg_partition_tree(c.oid)) "
                       "ELSE pg_relation_size(c.oid) + coalesce(pg_relation_size(nullif(reltoastrelid, 0)), 0) END, "
                       "relkind IN ('v', 'f'), row_security_active(c.oid) "
                       "FROM (VALUES {}) v(s, t) JOIN pg_namespace n ON nspname = s::name JOIN pg_class c ON "
                       "relnamespace = n.oid AND relname = t::name "
                       "WHERE relkind IN {} AND relname::text = t",
                       wanted, kReadableKinds))) {
    const int64_t rows = to_integer(text(row, 4)), bytes = to_integer(text(row, 5));
    tables[*row[0]] = {.name = {text(row, 1), text(row, 2)},
                       .comment = text(row, 3),
                       .rows = rows > 0 ? rows : bytes / 150,  // never analysed
                       .bytes = bytes,
                       .is_view = row[6] == "t",
                       .hides_rows = row[7] == "t"};
  }
  return tables;
}

void find_parents(Connection& connection, Tables& tables) {
  if (tables.size() < 2) return;
  for (const std::string& parent :
       connection.values(fmt::format("SELECT inhparent FROM pg_inherits JOIN pg_class c ON c.oid = inhparent WHERE "
                                     "relkind = 'r' AND inhparent = ANY({0}) AND inhrelid = ANY({0})",
                                     oid_array(tables)))) {
    tables[parent].only = true;
  }
}

void read_columns(Connection& connection, Tables& tables) {
  const TextRows rows = connection.query(
      "SELECT attrelid, attname, atttypid, atttypmod, attnotnull, atthasdef OR attidentity <> '', attgenerated <> '', "
      "description "
      "FROM pg_attribute LEFT JOIN pg_description ON objoid = attrelid AND objsubid = attnum AND classoid = "
      "'pg_class'::regclass "
      "WHERE attrelid = ANY(" +
      oid_array(tables) + ") AND attnum > 0 AND NOT attisdropped ORDER BY attrelid, attnum");
  const auto type_id = [](const TextRow& row) { return TypeId{to_integer(*row[2]), to_integer(*row[3])}; };
  std::map<TypeId, Field> types;
  for (const TextRow& row : rows) types.try_emplace(type_id(row));
  resolve_types(connection, types);
  for (const TextRow& row : rows) {
    Field& field = tables[*row[0]].fields.emplace_back(types[type_id(row)]);
    field.name = text(row, 1);
    field.nullable = row[4] == "f";
    field.has_default = row[5] == "t";
    field.generated = row[6] == "t";
    field.comment = text(row, 7);
    if (field.type.length != 0 && connection.is_sql_ascii()) field.limits.max_bytes = field.type.length;
  }
}

void read_keys(Connection& connection, Tables& tables) {
  std::map<std::pair<std::string, std::string>, Names> unique;

  for (const TextRow& row : connection.query(
           "SELECT indrelid, indexrelid, indisprimary, indisunique, n, attname, "
           "relkind = 'r' AND EXISTS (SELECT 1 FROM pg_inherits WHERE inhparent = indrelid), indimmediate FROM "
           "pg_index "
           "JOIN pg_class c ON c.oid = indrelid CROSS JOIN unnest(indkey::int2[]) WITH ORDINALITY k(number, n) "
           "LEFT JOIN pg_attribute ON attrelid = indrelid AND attnum = number "
           "WHERE indrelid = ANY(" +
           oid_array(tables) + ") AND indisvalid AND indpred IS NULL AND n <= indnkeyatts ORDER BY n")) {
    Table& table = tables[*row[0]];
    if (row[6] == "t" && !table.only) table.key_may_repeat = true;
    if (row[4] == "1" && row[5]) table.indexed.push_back(*row[5]);
    if (row[3] == "t") (row[2] == "t" ? table.key : unique[{*row[0], *row[1]}]).push_back(text(row, 5));
    // Like an expression, a nameless part keeps a deferrable key from being taken to name one row.
    if (row[3] == "t" && row[2] != "t" && row[7] != "t") unique[{*row[0], *row[1]}].emplace_back();
  }
  for (auto& [index, columns] : unique) tables[index.first].unique_keys.push_back(std::move(columns));
}

}  // namespace

Names list_spaces(Connection& connection) {
  return connection.values(
      "SELECT nspname FROM pg_namespace WHERE nspname !~ '^pg_' AND nspname <> 'information_schema' ORDER BY 1");
}

std::vector<Catalog::Entry> list_tables(Connection& connection, const std::string& space) {
  std::vector<Catalog::Entry> entries;
  for (const TextRow& row : connection.query(fmt::format("SELECT relname, relispartition OR relkind NOT IN ('r', 'p') "
                                                         "FROM pg_class JOIN pg_namespace n ON n.oid = relnamespace "
                                                         "WHERE nspname = {} AND relkind IN {} ORDER BY 1",
                                                         connection.syntax().text(space), kReadableKinds))) {
    entries.push_back({.name = text(row, 0), .derived = row[1] == "t"});
  }
  return entries;
}

std::vector<Table> describe(Connection& connection, std::span<const TableName> names) {
  if (names.empty()) return {};
  Tables tables = read_tables(connection, names);
  if (tables.empty()) return {};
  find_parents(connection, tables);
  read_columns(connection, tables);
  read_keys(connection, tables);
  std::vector<Table> result;
  for (auto& [oid, table] : tables) result.push_back(std::move(table));
  return result;
}

Schema describe_query(Connection& connection, const std::string& query) {
  const Result result = connection.describe(query);
  const auto type_id = [&](int column) { return TypeId{PQftype(result.get(), column), PQfmod(result.get(), column)}; };
  std::map<TypeId, Field> types;
  for (int column = 0; column < PQnfields(result.get()); ++column) types.try_emplace(type_id(column));
  resolve_types(connection, types);
  Schema fields;
  for (int column = 0; column < PQnfields(result.get()); ++column) {
    fields.emplace_back(types[type_id(column)]).name = PQfname(result.get(), column);
  }
  return fields;
}

Field describe_type(Connection& connection, uint32_t oid, int modifier) {
  std::map<TypeId, Field> types = {{{oid, modifier}, {.native = {.name = "a type that was dropped"}}}};
  resolve_types(connection, types);
  return types.begin()->second;
}

void evict(Connection& connection, const std::string& token) {
  connection.query(
      "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE usename = session_user AND application_name = " +
      connection.syntax().text(token));
}

}  // namespace penstock::postgres
