#include "connectors/binlog/table_layout.h"

#include <fmt/format.h>
#include <algorithm>
#include <ranges>

#include "connectors/binlog/column_definition.h"
#include "connectors/changes/schema_change.h"
#include "connectors/mysql/types.h"
#include "core/strings.h"
#include "sql/dialect.h"

namespace penstock::binlog {
namespace {

using changes::cannot_follow;
using Columns = std::vector<ColumnLayout>;

auto is_named(std::string_view name) {
  return [name](const ColumnLayout& column) { return equals_ignoring_case(column.name, name); };
}

bool is_among(const Names& names, std::string_view name) {
  return std::ranges::any_of(names, [&](const std::string& each) { return equals_ignoring_case(each, name); });
}

bool is_followed(const Followed& followed, std::string_view column) {
  return is_among(names_of(followed.fields), column);
}

bool refuses_old_nulls(const TableLayout& before, const ColumnLayout& was, const ColumnLayout& is) {
  return was.nullable && !is.nullable && !was.counts && !is_among(before.key, was.name);
}

std::vector<Names> keys_of(const Table& table) {
  std::vector<Names> keys = table.unique_keys;
  keys.push_back(table.key);
  return keys;
}

// As the server does it: the old columns are dropped, changed and renamed all at once, so that two can swap names.
Columns changed_in_place(const Columns& columns, const std::vector<ColumnChange>& changes) {
  Columns result;
  for (const ColumnLayout& column : columns) {
    const auto change = std::ranges::find_if(
        changes, [&](const ColumnChange& each) { return equals_ignoring_case(each.old_name, column.name); });
    if (change == changes.end()) {
      result.push_back(column);
    } else if (change->kind == ColumnChange::Kind::change) {
      result.push_back(change->column);
    } else if (change->kind == ColumnChange::Kind::rename) {
      result.emplace_back(column).name = change->column.name;
    }
  }
  return result;
}

// Then each new or moved column takes its place, in the order of the statement.
bool place(Columns& columns, const ColumnChange& change) {
  const auto present = std::ranges::find_if(columns, is_named(change.column.name));
  if (change.kind == ColumnChange::Kind::add && present != columns.end()) return change.conditional;
  if (change.kind == ColumnChange::Kind::change) {
    if (present == columns.end()) return false;
    *present = change.column;
    if (!change.after) return true;
    columns.erase(present);
  }
  auto at = change.after ? columns.begin() : columns.end();
  if (change.after && !change.after->empty()) {
    at = std::ranges::find_if(columns, is_named(*change.after));
    if (at == columns.end()) return false;
    ++at;
  }
  columns.insert(at, change.column);
  return true;
}

}  // namespace

const ColumnLayout* TableLayout::find(std::string_view name) const {
  const auto found = std::ranges::find_if(columns, is_named(name));
  return found == columns.end() ? nullptr : &*found;
}

std::optional<TableLayout> TableLayout::after(const Statement& statement) const {
  TableLayout result{.columns = changed_in_place(columns, statement.columns),
                     .key = statement.key.value_or(key),
                     .charset = statement.charset.empty() ? charset : statement.charset};
  for (const ColumnChange& change : statement.columns) {
    const bool is_absent = change.kind != ColumnChange::Kind::add && find(change.old_name) == nullptr;
    if (is_absent && change.conditional) continue;
    const bool defines = change.kind == ColumnChange::Kind::add || change.kind == ColumnChange::Kind::change;
    if (defines ? !place(result.columns, change) : is_absent) return std::nullopt;
  }
  for (ColumnLayout& column : result.columns) {
    const bool inherits = statement.converts || column.charset.empty() || column.charset == "default";
    set_charset(column, inherits ? result.charset : std::string(column.charset));
  }
  return result;
}

std::string TableLayout::create_statement(const TableName& name) const {
  const Syntax syntax{.protocol = Protocol::mysql};
  const std::string definitions = join_each(columns, ", ", [&](const ColumnLayout& column) {
    return syntax.name(column.name) + " " + column.type + (column.charset.empty() ? "" : " CHARSET " + column.charset) +
           (column.nullable ? "" : " NOT NULL") + (column.counts ? " AUTO_INCREMENT" : "");
  });
  return fmt::format("CREATE TABLE {} ({}{}) CHARSET {};\n", syntax.name(name), definitions,
                     key.empty() ? "" : ", PRIMARY KEY (" + syntax.names(key) + ")", charset);
}

Field field_of(const ColumnLayout& column) {
  return mysql::field_from_catalog(column.name, column.type, column.charset);
}

std::optional<Error> unlogged_changes(const Statement& statement, const Followed& followed) {
  const TableName& table = followed.table.name;
  if (!statement.unlogged.empty())
    return cannot_follow(table, fmt::format("the binlog does not tell which rows {} changes", statement.unlogged));
  for (const Cascade& cascade : statement.cascades) {
    const auto matters = [&](const std::string& column) { return is_followed(followed, column); };
    if (!cascade.deletes && std::ranges::none_of(cascade.columns, matters)) continue;
    const Syntax syntax{.protocol = Protocol::mysql};
    const std::string name = cascade.name.empty() ? "on " + join(cascade.columns) : cascade.name;
    return cannot_follow(
        table, fmt::format("the foreign key {} cascades, and the binlog leaves out the rows that it changes", name),
        fmt::format(
            "leave the table to a batch run, as in '*;!name', or ALTER TABLE {} DROP FOREIGN KEY {}, and add it "
            "again without CASCADE or SET NULL; if the stream has run before, then {}",
            syntax.name(table), syntax.name(cascade.name), changes::kCopyAgainHint));
  }
  return std::nullopt;
}

void require_same_rows(const TableLayout& before, const TableLayout& after, const Followed& followed) {
  const TableName& table = followed.table.name;
  if (!std::ranges::is_permutation(before.key, after.key, equals_ignoring_case)) throw changes::key_changed(table);
  for (const Field& field : followed.fields) {
    const ColumnLayout *was = before.find(field.name), *is = after.find(field.name);
    if (was == nullptr) continue;
    if (is == nullptr) throw changes::column_gone(table, field.name);
    if (!changes::keeps_values(field_of(*was), field_of(*is)))
      throw changes::column_retyped(table, field_of(*was), field_of(*is));
    if (is->counts && !was->counts) {
      throw cannot_follow(table, "the column was made AUTO_INCREMENT, which numbers its NULLs and zeros unlogged")
          .column(field.name);
    }
  }
}

std::optional<Error> changed_values(const TableLayout& before, const Statement& statement, const Followed& followed) {
  for (const ColumnChange& change : statement.columns) {
    const ColumnLayout* was = before.find(change.old_name);
    if (was == nullptr || !is_followed(followed, was->name)) continue;
    if (!equals_ignoring_case(change.column.name, was->name))
      return changes::column_gone(followed.table.name, was->name);
    // A TIMESTAMP may take the present time even in a strict session.
    const bool fills_nulls = refuses_old_nulls(before, *was, change.column) &&
                             (!statement.strict || base_type(change.column) == "timestamp");
    if (change.generated || fills_nulls) {
      return cannot_follow(followed.table.name, change.generated
                                                    ? "the column was given an expression in the source"
                                                    : "the column was made NOT NULL in a way that replaces NULLs")
          .column(was->name);
    }
  }
  return std::nullopt;
}

bool may_lose_rows(const TableLayout& before, const Statement& statement, const Table& original) {
  // Two values of a key may become one. A text gets the table's collation unless its own is given again.
  const auto may_merge = [&](const std::string& name) {
    const ColumnLayout* was = before.find(name);
    if (was == nullptr) return false;
    return (statement.converts && has_charset(*was)) ||
           std::ranges::any_of(statement.columns, [&](const ColumnChange& change) {
             if (change.kind == ColumnChange::Kind::rename || !equals_ignoring_case(change.old_name, name))
               return false;
             return change.kind == ColumnChange::Kind::drop || has_charset(*was) ||
                    refuses_old_nulls(before, *was, change.column) ||
                    !changes::keeps_values(field_of(*was), field_of(change.column));
           });
  };
  return !statement.demands.empty() || std::ranges::any_of(keys_of(original) | std::views::join, may_merge);
}

bool may_lose_rows(const Table& copy, const Statement& definition, const Table& original,
                   const Statement& original_definition) {
  const auto is_as_it_was = [&](const std::string& name) {
    const auto was = find_field(original.fields, name), is = find_field(copy.fields, name);
    return was && is && original.fields[*was].native.collation == copy.fields[*is].native.collation &&
           changes::keeps_values(original.fields[*was], copy.fields[*is]);
  };
  return !std::ranges::includes(original_definition.demands, definition.demands) ||
         !std::ranges::all_of(keys_of(copy), [&](const Names& key) {
           return std::ranges::contains(keys_of(original), key) && std::ranges::all_of(key, is_as_it_was);
         });
}

void require_same_nulls(const TableLayout& original, const TableLayout& copy, const Followed& followed) {
  for (const Field& field : followed.fields) {
    const ColumnLayout *was = original.find(field.name), *is = copy.find(field.name);
    if (was == nullptr || is == nullptr || !refuses_old_nulls(original, *was, *is)) continue;
    throw cannot_follow(followed.table.name,
                        "the column was made NOT NULL by an online schema change, which replaces NULLs")
        .column(field.name);
  }
}

}  // namespace penstock::binlog
