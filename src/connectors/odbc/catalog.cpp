#include "connectors/odbc/catalog.h"

#include <algorithm>
#include <map>
#include <set>

#include "connectors/odbc/types.h"
#include "core/strings.h"
#include "sql/create_table.h"
#include "sql/table_rules.h"

namespace penstock::odbc {
namespace {

constexpr std::string_view kTableKinds = "TABLE,VIEW,MATERIALIZED VIEW,MATERIALIZED QUERY TABLE";
constexpr int64_t kUsualValueBytes = 16;

std::string text(const TextRow& row, size_t column) { return column < row.size() ? row[column].value_or("") : ""; }
int64_t number(const TextRow& row, size_t column) { return to_integer(text(row, column)); }

// A text argument of a catalog function, which may be absent.
struct Argument {
  std::optional<Wide> value;

  [[nodiscard]] SQLWCHAR* data() { return value ? pointer_to(*value) : nullptr; }
  [[nodiscard]] SQLSMALLINT size() const { return static_cast<SQLSMALLINT>(value ? value->size() : 0); }
};

// The three names with which the arguments of each catalog function begin.
struct Place {
  Argument catalog, schema, table;
};

std::string as_pattern(const Connection& connection, std::string_view name) {
  const std::string& escape = connection.pattern_escape();
  std::string pattern;
  for (const char c : name) pattern.append(c == '_' || c == '%' || escape.contains(c) ? escape : "").push_back(c);
  return pattern;
}

bool has_catalogs(const Connection& connection) { return connection.product().inquiries.spaces_are_catalogs; }

Place place_of(const Connection& connection, const std::string& space, const std::string& table) {
  Place place{.table = {to_wide(table)}};
  (has_catalogs(connection) ? place.catalog : place.schema).value = to_wide(space);
  return place;
}

Place pattern_of(const Connection& connection, const std::string& space, const std::string& table_pattern) {
  return place_of(connection, has_catalogs(connection) ? space : as_pattern(connection, space), table_pattern);
}

template <typename Function, typename... More>
TextRows ask(Connection& connection, Function function, Place place, More... more) {
  const Statement statement = connection.open();
  connection.call(function, statement.get(), place.catalog.data(), place.catalog.size(), place.schema.data(),
                  place.schema.size(), place.table.data(), place.table.size(), more...);
  return connection.rows_of(statement.get());
}

// From the catalog, schema and table that start at `first`.
TableName name_in(const Connection& connection, const TextRow& row, size_t first = 0) {
  return {std::string(trim(text(row, has_catalogs(connection) ? first : first + 1))), text(row, first + 2)};
}

TextRows tables_like(Connection& connection, Place place) {
  Argument kinds{to_wide(kTableKinds)};
  return ask(connection, SQLTablesW, std::move(place), kinds.data(), kinds.size());
}

Catalog::Entry entry_of(const TextRow& row) {
  return {.name = text(row, 2), .derived = !text(row, 3).ends_with("TABLE")};
}

TextRows inquire(Connection& connection, std::string_view pattern, const TableName& table) {
  const Syntax& syntax = connection.syntax();
  return connection.query(fill(pattern, {{"space", syntax.text(table.space)}, {"name", syntax.text(table.name)}}));
}

std::string iconv_name(const Product& product, const std::string& charset) {
  for (const std::string_view pair : split(product.inquiries.charsets, ' ')) {
    if (pair.starts_with(charset + "=")) return std::string(pair.substr(charset.size() + 1));
  }
  return "CP" + charset;
}

void read_columns(Connection& connection, Table& table) {
  const Product& product = connection.product();
  Argument all{u"%"};
  for (const TextRow& row :
       ask(connection, SQLColumnsW, pattern_of(connection, table.name.space, as_pattern(connection, table.name.name)),
           all.data(), all.size())) {
    if (text(row, 2) != table.name.name) continue;
    Field& field = table.fields.emplace_back(field_of(product, {.code = static_cast<SQLSMALLINT>(number(row, 4)),
                                                                .name = text(row, 5),
                                                                .size = number(row, 6),
                                                                .digits = static_cast<int>(number(row, 8))}));
    field.name = text(row, 3);
    field.nullable = number(row, 10) != SQL_NO_NULLS;
    field.has_default = !text(row, 12).empty();
  }
  for (const TextRow& row : inquire(connection, product.inquiries.columns, table.name)) {
    const auto field = std::ranges::find(table.fields, text(row, 0), &Field::name);
    if (field == table.fields.end()) continue;
    field->generated = row[1] == "1";
    if (row[2] == "1") mark_as_identity(*field);
    if (row[3] && field->type.kind == Kind::text) field->native.charset = iconv_name(product, *row[3]);
    if (!text(row, 5).empty()) set_digits(*field, static_cast<int>(number(row, 5)));
    field->comment = text(row, 4);
    field->limits.binary_as_hex = holds_hex(*field);
  }
}

void read_keys(Connection& connection, Table& table) {
  const Place place = place_of(connection, table.name.space, table.name.name);
  TextRows key = ask(connection, SQLPrimaryKeysW, place);
  std::ranges::sort(key, {}, [](const TextRow& row) { return number(row, 4); });
  for (const TextRow& row : key) table.key.push_back(text(row, 3));
  std::map<std::string, Names> unique;
  for (const TextRow& row :
       ask(connection, SQLStatisticsW, place, SQLUSMALLINT{SQL_INDEX_ALL}, SQLUSMALLINT{SQL_QUICK})) {
    if (number(row, 6) == SQL_TABLE_STAT || !text(row, 12).empty()) continue;  // the second: an index on some rows
    if (number(row, 7) == 1 && find_field(table.fields, text(row, 8))) table.indexed.push_back(text(row, 8));
    if (number(row, 3) == 0) unique[text(row, 5)].push_back(text(row, 8));
  }
  for (auto& [index, columns] : unique) {
    if (!std::ranges::is_permutation(columns, table.key)) table.unique_keys.push_back(std::move(columns));
  }
  if (!table.key.empty()) table.indexed.push_back(table.key.front());
}

std::string text_attribute(Connection& connection, SQLHSTMT statement, SQLUSMALLINT column, SQLUSMALLINT attribute) {
  Wide value(1024, u'\0');
  SQLSMALLINT bytes = 0;
  connection.call(SQLColAttributeW, statement, column, attribute, value.data(),
                  static_cast<SQLSMALLINT>(2 * value.size()), &bytes, nullptr);
  return from_wide(value.data());
}

}  // namespace

Names list_spaces(Connection& connection) {
  Place every{.catalog = {u""}, .schema = {u""}, .table = {u""}};
  (has_catalogs(connection) ? every.catalog : every.schema).value = u"%";
  Argument no_kinds{u""};
  std::set<std::string> spaces;
  for (const TextRow& row : ask(connection, SQLTablesW, every, no_kinds.data(), no_kinds.size())) {
    const std::string space = name_in(connection, row).space;
    if (!is_listed(space, connection.product().inquiries.system_spaces)) spaces.insert(space);
  }
  return {spaces.begin(), spaces.end()};
}

std::vector<Catalog::Entry> list_tables(Connection& connection, const std::string& space) {
  std::vector<Catalog::Entry> entries;
  for (const TextRow& row : tables_like(connection, pattern_of(connection, space, "%")))
    entries.push_back(entry_of(row));
  return entries;
}

std::optional<Catalog::Entry> find_table(Connection& connection, TableName& name) {
  const TableRules& rules = table_rules(connection.dialect());
  const std::string space = usual_name(rules, name.space);
  std::vector<TableName> spellings = {name, {space, name.name}, {space, usual_name(rules, name.name)}};
  spellings.erase(std::ranges::unique(spellings).begin(), spellings.end());
  for (const TableName& wanted : spellings) {
    for (const TextRow& row :
         tables_like(connection, pattern_of(connection, wanted.space, as_pattern(connection, wanted.name)))) {
      const TableName found = name_in(connection, row);
      if (found.name != wanted.name && !(rules.tables_ignore_case && equals_ignoring_case(found.name, wanted.name)))
        continue;
      name = found;
      return entry_of(row);
    }
  }
  return std::nullopt;
}

std::vector<Table> describe(Connection& connection, std::span<const TableName> names) {
  std::vector<Table> tables;
  for (TableName name : names) {
    const auto entry = find_table(connection, name);
    if (!entry) continue;
    Table& table = tables.emplace_back(Table{.name = name, .is_view = entry->derived});
    read_columns(connection, table);
    if (table.is_view) continue;
    read_keys(connection, table);
    const TextRows estimate = inquire(connection, connection.product().inquiries.rows, name);
    table.rows = estimate.empty() ? 0 : std::max<int64_t>(number(estimate[0], 0), 0);
    table.bytes = table.rows * kUsualValueBytes * std::ssize(table.fields);
  }
  return tables;
}

Schema describe_query(Connection& connection, const std::string& query) {
  const Statement statement = connection.prepare(query);
  SQLSMALLINT count = 0;
  connection.call(SQLNumResultCols, statement.get(), &count);
  Schema fields;
  for (SQLUSMALLINT column = 1; std::cmp_less_equal(column, count); ++column) {
    Wide name(1024, u'\0');
    SQLSMALLINT length = 0, code = 0, digits = 0, nullable = 0;
    SQLULEN size = 0;
    connection.call(SQLDescribeColW, statement.get(), column, pointer_to(name), static_cast<SQLSMALLINT>(name.size()),
                    &length, &code, &size, &digits, &nullable);
    const std::string type_name = text_attribute(connection, statement.get(), column, SQL_DESC_TYPE_NAME);
    fields.push_back(field_of(connection.product(), {code, type_name, static_cast<int64_t>(size), digits}));
    fields.back().name = from_wide(name.data());
  }
  return fields;
}

std::vector<ForeignKey> foreign_keys(Connection& connection, const TableName& table, Side side) {
  Place parent, child;
  (side == Side::parent ? parent : child) = place_of(connection, table.space, table.name);
  std::vector<ForeignKey> keys;
  for (const TextRow& row : ask(connection, SQLForeignKeysW, parent, child.catalog.data(), child.catalog.size(),
                                child.schema.data(), child.schema.size(), child.table.data(), child.table.size())) {
    const int64_t action = row[10] ? number(row, 10) : SQL_NO_ACTION;
    if (number(row, 8) != 1) continue;  // there is a row for each column
    keys.push_back({.child = name_in(connection, row, 4),
                    .parent = name_in(connection, row),
                    .acts_on_delete = action != SQL_NO_ACTION && action != SQL_RESTRICT});
  }
  return keys;
}

}  // namespace penstock::odbc
