#include "connectors/binlog/layouts.h"

#include <fmt/format.h>
#include <algorithm>
#include <ranges>

#include "connectors/changes/cursor.h"
#include "connectors/changes/schema_change.h"
#include "core/strings.h"

namespace penstock::binlog {

using changes::cannot_follow;

Layouts::Layouts(std::span<const Followed> tables, bool names_ignore_case)
    : tables_(tables), names_ignore_case_(names_ignore_case) {
  for (size_t i = 0; i < tables.size(); ++i) {
    const TableName name = folded(tables[i].table.name);
    indexes_[name] = i;
    for (const TableName& copy : copies_of(name)) originals_[copy] = name;
  }
}

std::vector<TableName> Layouts::copies_of(const TableName& table) {
  // pt-online-schema-change adds an underscore if its first choice is taken.
  return {{table.space, "_" + table.name + "_gho"},
          {table.space, "_" + table.name + "_new"},
          {table.space, "__" + table.name + "_new"}};
}

TableName Layouts::folded(const TableName& table) const {
  return names_ignore_case_ ? TableName{lower(table.space), lower(table.name)} : table;
}

std::optional<size_t> Layouts::find_table(std::string_view space, std::string_view name) const {
  sought_.space = space;
  sought_.name = name;
  const auto found = names_ignore_case_ ? indexes_.find(folded(sought_)) : indexes_.find(sought_);
  return found == indexes_.end() ? std::nullopt : std::optional(found->second);
}

const Followed* Layouts::followed(const TableName& table) const {
  const auto index = find_table(table.space, table.name);
  return index ? &tables_[*index] : nullptr;
}

const TableLayout* Layouts::find(const TableName& table) const {
  const auto found = layouts_.find(folded(table));
  return found == layouts_.end() ? nullptr : &found->second;
}

bool Layouts::concerns(const TableName& table) const {
  return followed(table) != nullptr || originals_.contains(folded(table));
}

bool Layouts::concerns(const Statement& statement) const {
  return statement.kind == Statement::Kind::drop_space || (statement.new_name && concerns(*statement.new_name)) ||
         std::ranges::any_of(statement.tables, [this](const TableName& name) { return concerns(name); });
}

std::string Layouts::save() const {
  return join_each(layouts_, "", [](const auto& entry) { return entry.second.create_statement(entry.first); });
}

void Layouts::load(std::string_view saved) {
  for (Tokens tokens(saved, {}); !tokens.done();) {
    const Statement statement = read_statement(tokens);
    auto layout = TableLayout().after(statement);
    if (statement.kind != Statement::Kind::create || !layout) throw changes::unreadable_mark();
    if (concerns(statement.tables.front())) set(statement.tables.front(), std::move(*layout));
  }
}

void Layouts::apply(const Statement& statement, std::vector<LogEvent>& events) {
  const std::vector<TableName>& names = statement.tables;
  switch (statement.kind) {
    case Statement::Kind::create:
      return create(statement);
    case Statement::Kind::alter:
      return alter(statement, events);
    case Statement::Kind::rename:
      for (size_t i = 0; i < names.size(); i += 2) rename(names[i], names[i + 1], events);
      return;
    case Statement::Kind::drop:
      for (const TableName& name : names) drop(name);
      return;
    case Statement::Kind::drop_space:
      for (const Followed& each : tables_) {
        if (folded(each.table.name).space == folded(names.front()).space) drop(each.table.name);
      }
      return;
    case Statement::Kind::truncate:
      if (const auto index = find_table(names.front().space, names.front().name))
        events.push_back({.kind = LogEvent::Kind::truncate, .table = *index});
      return;
    default:
      return;
  }
}

void Layouts::create(const Statement& statement) {
  const TableName& name = statement.tables.front();
  if (!concerns(name) || (statement.conditional && find(name) != nullptr)) return;
  drop(name);
  const TableLayout empty;
  const TableLayout* model = statement.like ? find(*statement.like) : &empty;
  const Followed& owner = followed(name) != nullptr ? *followed(name) : original_of(name);
  if (model == nullptr || unlogged_changes(statement, owner)) return;
  if (auto layout = statement.like ? *model : model->after(statement)) set(name, std::move(*layout));
}

void Layouts::alter(const Statement& statement, std::vector<LogEvent>& events) {
  for (const TableName& name : statement.tables) {
    const Followed* table = followed(name);
    if (table == nullptr) continue;
    if (const auto problem = unlogged_changes(statement, *table)) throw Error(*problem);
  }
  const TableName& name = statement.tables.front();
  if (const TableLayout* before = find(name)) {
    std::optional<TableLayout> after = before->after(statement);
    if (const Followed* table = followed(name)) {
      if (!after) throw cannot_follow(name, "an ALTER TABLE names a column that the binlog has not told of");
      if (const auto problem = changed_values(*before, statement, *table)) throw Error(*problem);
      replace(*table, std::move(*after), events);
    } else if (const Followed& original = original_of(name); after && !unlogged_changes(statement, original) &&
                                                             !changed_values(*before, statement, original) &&
                                                             !may_lose_rows(*before, statement, original.table)) {
      set(name, std::move(*after));
    } else {
      drop(name);
    }
  }
  if (statement.new_name) rename(name, *statement.new_name, events);
}

void Layouts::rename(const TableName& from, const TableName& to, std::vector<LogEvent>& events) {
  if (folded(from) == folded(to)) return;
  const auto is_known = [this](const TableName& name) { return find(name) != nullptr; };
  // While a copy is ready to take its place, a table keeps its layout, for the copy's to be compared with.
  if (followed(from) != nullptr && is_known(from) && std::ranges::none_of(copies_of(from), is_known)) {
    if (!to.name.starts_with('_')) throw changes::table_gone(from, "renamed to " + to.display());
    throw cannot_follow(from, fmt::format("the table was renamed to {}, as by an online schema change whose copy may "
                                          "have lost rows or values",
                                          to.display()));
  }
  if (const Followed* table = followed(to)) {
    const auto original = originals_.find(folded(from));
    if (original == originals_.end() || original->second != folded(to) || !is_known(from) || !is_known(to))
      throw cannot_follow(to, fmt::format("the table was replaced by {}, which may hold other rows", from.display()));
    require_same_nulls(*find(to), *find(from), *table);
    replace(*table, *find(from), events);
  } else {
    drop(to);
  }
  if (followed(from) == nullptr) drop(from);
}

void Layouts::replace(const Followed& table, TableLayout layout, std::vector<LogEvent>& events) {
  const TableLayout& before = *find(table.table.name);
  require_same_rows(before, layout, table);
  const auto is_new = [&](const ColumnLayout& column) {
    return before.find(column.name) == nullptr && !changes::is_described(table, column.name);
  };
  if (std::ranges::any_of(layout.columns, is_new))
    events.push_back({.kind = LogEvent::Kind::widened, .table = static_cast<size_t>(&table - tables_.data())});
  set(table.table.name, std::move(layout));
}

void Layouts::drop(const TableName& table) {
  if (followed(table) != nullptr && find(table) != nullptr) throw changes::table_gone(table, "dropped");
  layouts_.erase(folded(table));
}

bool Layouts::undo(const TableName& table, std::span<const Statement> statements) {
  const auto is_table = [&](const TableName& name) { return folded(name) == folded(table); };
  auto layout = layouts_.extract(folded(table));
  for (const Statement& statement : statements) {
    if (statement.new_name && is_table(*statement.new_name)) return false;
    if (std::ranges::none_of(statement.tables, is_table)) continue;
    if (statement.kind == Statement::Kind::create && !statement.conditional) return !statement.like;
    if (statement.kind == Statement::Kind::truncate) continue;
    if (statement.kind != Statement::Kind::alter || !layout || statement.key || !statement.charset.empty())
      return false;
    for (const ColumnChange& change : statement.columns) {
      if (change.kind != ColumnChange::Kind::add || change.conditional) return false;
      std::erase_if(layout.mapped().columns,
                    [&](const ColumnLayout& column) { return equals_ignoring_case(column.name, change.column.name); });
    }
  }
  return layouts_.insert(std::move(layout)).inserted;
}

}  // namespace penstock::binlog
