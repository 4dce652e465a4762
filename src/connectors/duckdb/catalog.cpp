#include "connectors/duckdb/catalog.h"

#include <fmt/format.h>
#include <algorithm>
#include <map>

#include "connectors/duckdb/types.h"
#include "core/strings.h"

namespace penstock::duckdb {
namespace {

constexpr std::string_view kRelations =
    "(SELECT database_name, schema_name, table_name, false AS is_view, comment, estimated_size, sql "
    "FROM duckdb_tables() UNION ALL "
    "SELECT database_name, schema_name, view_name, true, comment, 0, '' FROM duckdb_views())";

// The columns of an index are SQL expressions, in which a name may be quoted, qualified or bracketed.
constexpr std::string_view kKeys = R"sql((
    SELECT database_name, schema_name, table_name, constraint_type = 'PRIMARY KEY' AS is_primary,
           constraint_index AS id, constraint_column_names AS names
    FROM duckdb_constraints() WHERE constraint_type IN ('PRIMARY KEY', 'UNIQUE')
    UNION ALL
    SELECT database_name, schema_name, table_name, false, -index_oid,
           [replace(regexp_replace(name, '^\(?(?:(?:"[^"]*"|\w+)\.)?"?(.*?)"?\)?$', '\1'), '""', '"')
            FOR name IN CAST(expressions AS VARCHAR[])]
    FROM duckdb_indexes() WHERE is_unique))sql";

constexpr int64_t kAssumedBytesPerValue = 8;

TableName folded(const std::string& schema, const std::string& name) {
  return {.space = lower(schema.empty() ? kDefaultSchema : schema), .name = lower(name)};
}

// The catalog shows a generated column's expression as its default. Only the table's definition tells them apart.
bool is_generated(const std::string& definition, const Field& field) {
  return std::ranges::any_of(Names{field.name, enclose(field.name, '"')}, [&](const std::string& name) {
    const std::string column = fmt::format("{} {} GENERATED ALWAYS AS(", name, field.native.name);
    return definition.contains("(" + column) || definition.contains(", " + column);
  });
}

class Description {
 public:
  Description(Session& session, std::span<const TableName> names) : session_(session) {
    for (const TableName& name : names) entries_[folded(name.space, name.name)];
    wanted_ = join_each(names, ", ", [&](const TableName& name) { return session.syntax().text(name.name); });
    read_tables();
    if (std::ranges::none_of(entries_, [](const auto& entry) { return entry.second.exists; })) return;
    read_columns();
    read_keys();
  }

  [[nodiscard]] const Table* find(const TableName& name) const {
    const Entry& entry = entries_.at(folded(name.space, name.name));
    return entry.exists ? &entry.table : nullptr;
  }

 private:
  struct Entry {
    bool exists = false;
    Table table;
    std::string definition;
    std::map<std::string, Names> unique_keys;
  };

  // Calls `take` with the entry of each row; the row's own `columns` start at index 2.
  template <typename Take>
  void each_row(std::string_view columns, std::string_view from, std::string_view order, Take take) {
    const std::string sql = fmt::format(
        "SELECT schema_name, table_name, {} FROM {} WHERE database_name = current_database() "
        "AND lower(table_name) IN (SELECT lower(unnest([{}]))) {}",
        columns, from, wanted_, order);
    for (const TextRow& row : session_.query(sql)) {
      if (const auto found = entries_.find(folded(*row[0], *row[1])); found != entries_.end()) take(found->second, row);
    }
  }

  void read_tables() {
    each_row("is_view, comment, estimated_size, sql", kRelations, "", [](Entry& entry, const TextRow& row) {
      entry.exists = true;
      entry.table.is_view = row[2] == "1";
      entry.table.comment = row[3].value_or("");
      entry.table.rows = to_integer(row[4].value_or(""));
      entry.definition = row[5].value_or("");
    });
  }

  void read_columns() {
    each_row("column_name, data_type, is_nullable, column_default, comment", "duckdb_columns()",
             "ORDER BY column_index", [](Entry& entry, const TextRow& row) {
               Field field = make_field(row[2].value_or(""), row[3].value_or(""));
               field.nullable = row[4] == "1";
               field.generated = row[5] && is_generated(entry.definition, field);
               field.has_default = row[5] && !field.generated;
               field.comment = row[6].value_or("");
               entry.table.fields.push_back(std::move(field));
               entry.table.bytes += entry.table.rows * kAssumedBytesPerValue;
             });
  }

  void read_keys() {
    each_row("is_primary, id, unnest(names)", kKeys, "", [](Entry& entry, const TextRow& row) {
      (row[2] == "1" ? entry.table.key : entry.unique_keys[*row[3]]).push_back(row[4].value_or(""));
    });
    for (auto& [name, entry] : entries_) {
      const auto is_column = [&entry](const std::string& part) {
        return find_field(entry.table.fields, part).has_value();
      };
      for (const auto& [id, key] : entry.unique_keys) {
        if (std::ranges::all_of(key, is_column)) entry.table.unique_keys.push_back(key);
      }
    }
  }

  Session& session_;
  std::string wanted_;
  std::map<TableName, Entry> entries_;
};

}  // namespace

Names list_schemas(Session& session) {
  return session.values("SELECT schema_name FROM duckdb_schemas() WHERE database_name = current_database() ORDER BY 1");
}

std::vector<Catalog::Entry> list_tables(Session& session, const std::string& schema) {
  std::vector<Catalog::Entry> entries;
  for (const TextRow& row :
       session.query(fmt::format("SELECT table_name, is_view FROM {} WHERE database_name = current_database() "
                                 "AND lower(schema_name) = lower({}) ORDER BY 1",
                                 kRelations, session.syntax().text(schema)))) {
    entries.push_back({.name = *row[0], .derived = row[1] == "1"});
  }
  return entries;
}

std::vector<Table> describe_tables(Session& session, std::span<const TableName> names) {
  if (names.empty()) return {};
  const Description description(session, names);
  std::vector<Table> tables;
  for (const TableName& name : names) {
    if (const Table* table = description.find(name)) tables.emplace_back(*table).name = name;
  }
  return tables;
}

}  // namespace penstock::duckdb
