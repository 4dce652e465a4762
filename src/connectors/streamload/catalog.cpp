#include "connectors/streamload/catalog.h"

#include <fmt/format.h>
#include <algorithm>
#include <map>
#include <ranges>

#include "connectors/streamload/description.h"
#include "core/strings.h"
#include "core/work_table.h"

namespace penstock::streamload {
namespace {

std::string text(const TextRow& row, size_t column) { return row[column].value_or(""); }

void describe_in(Session& session, const std::string& space, std::span<const std::string> names,
                 std::vector<Table>& result) {
  const Syntax& syntax = session.syntax();
  const std::string list = join_each(names, ", ", [&](const std::string& name) { return syntax.text(name); });
  std::string where = " WHERE TABLE_SCHEMA = " + syntax.text(space);
  if (session.names_ignore_case()) {
    where += fmt::format(" AND LOWER(TABLE_NAME) IN ({})", lower(list));
  } else {  // the frontend narrows its search only by an equality
    where += names.size() == 1 ? " AND TABLE_NAME = " + list : " AND TABLE_NAME IN (" + list + ")";
  }
  std::map<std::string, Description> found;
  for (const TextRow& row : session.query(
           "SELECT TABLE_NAME, TABLE_TYPE, TABLE_ROWS, DATA_LENGTH, TABLE_COMMENT FROM information_schema.TABLES" +
           where)) {
    found[text(row, 0)].table = {.name = {space, text(row, 0)},
                                 .comment = row[4] == "OLAP" ? "" : text(row, 4),
                                 .rows = std::max<int64_t>(to_integer(text(row, 2)), 0),
                                 .bytes = to_integer(text(row, 3)),
                                 .is_view = text(row, 1).ends_with("VIEW")};
  }
  if (found.empty()) return;
  for (const TextRow& row :
       session.query("SELECT TABLE_NAME, ORDINAL_POSITION, COLUMN_NAME, COLUMN_TYPE, IS_NULLABLE, COLUMN_DEFAULT, "
                     "COLUMN_KEY, COLUMN_COMMENT FROM information_schema.COLUMNS" +
                     where + " ORDER BY ORDINAL_POSITION")) {
    if (const auto entry = found.find(text(row, 0)); entry != found.end())
      entry->second.add_column(row, session.product());
  }
  for (auto& [name, each] : found) {
    if (each.table.fields.empty()) continue;
    if (!each.table.is_view) {
      const auto shown = session.try_query("SHOW CREATE TABLE " + syntax.name(each.table.name));
      if (shown && !shown->empty() && shown->front().size() > 1) each.complete_from(text(shown->front(), 1));
    }
    result.push_back(std::move(each).finish());
  }
}

}  // namespace

Names list_spaces(Session& session) {
  return session.values(
      "SELECT SCHEMA_NAME FROM information_schema.SCHEMATA WHERE SCHEMA_NAME NOT IN "
      "('information_schema', 'mysql', 'sys', '_statistics_', '__internal_schema') ORDER BY 1");
}

std::vector<Catalog::Entry> list_tables(Session& session, const std::string& space) {
  std::vector<Catalog::Entry> entries;
  for (const TextRow& row :
       session.query("SELECT TABLE_NAME, TABLE_TYPE FROM information_schema.TABLES WHERE TABLE_SCHEMA = " +
                     session.syntax().text(space) + " ORDER BY 1")) {
    entries.push_back({.name = text(row, 0), .derived = text(row, 1).ends_with("VIEW") || is_twin(text(row, 0))});
  }
  return entries;
}

std::vector<Table> describe(Session& session, std::span<const TableName> names) {
  constexpr size_t kNamesPerQuery = 2000;
  std::map<std::string, Names> by_space;
  for (const TableName& name : names) by_space[name.space].push_back(name.name);
  std::vector<Table> tables;
  for (const auto& [space, all] : by_space) {
    for (const auto chunk : all | std::views::chunk(kNamesPerQuery)) describe_in(session, space, chunk, tables);
  }
  return tables;
}

}  // namespace penstock::streamload
