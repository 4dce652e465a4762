// The key of a new table: its columns, their types and their place.
#include <fmt/format.h>
#include <algorithm>

#include "core/error.h"
#include "core/strings.h"
#include "sql/table_design.h"

namespace penstock {
namespace {

constexpr size_t kMostSortColumns = 3;

bool may_be_key(const TableDesign& table, const ColumnDesign& column) {
  const std::string base = base_name(column.type.name);
  return !is_listed(base, table.rules.never_keys) && !is_listed(column.type.name, table.rules.never_keys) &&
         !(table.is_unique && is_listed(base, table.rules.never_unique_keys));
}

// Gives the column a type that a key may have, and that still holds its values.
void make_key(TableDesign& table, ColumnDesign& column) {
  if (may_be_key(table, column)) return;
  const std::string before = column.type.name;
  if (column.is_chosen) {
    throw Error(ErrorKind::invalid, fmt::format("{} allows no {} in a key", table.dialect.title, before))
        .column(column.field.name)
        .hint("choose another type or length in `create.fields`, or another `key`");
  }
  const std::string integer = whole_number_type(table.types, column.field.type);
  const StringTypes& binary = table.types.binary;
  const bool stays_binary = column.type.strings == &binary && !binary.varying.empty() &&
                            !is_listed(base_name(binary.varying), table.rules.never_keys);
  if (!stays_binary)
    column.type = integer.empty() ? text_type(table.types, column.field) : ColumnType{.name = integer, .bytes = 16};
  std::string limit;
  if (!may_be_key(table, column)) {
    column.type.name = sized_type(stays_binary ? binary : table.types.text, table.rules.longest_key_text);
    column.type.is_capped = false;
    limit = ", and a longer value is a bad row";
  }
  table.notices.push_back(
      fmt::format("{} is {}, as a key cannot be {}{}", column.field.name, column.type.name,
                  is_listed(before, table.rules.never_keys) ? before : before.substr(0, before.find('(')), limit));
}

void note_long_key(TableDesign& table) {
  if (table.rules.key_bytes == 0) return;
  int64_t bytes = 0;
  for (const std::string& name : table.key) {
    const ColumnType& type = table.column(name).type;
    bytes += type.bytes == 0 && type.strings != nullptr ? table.rules.key_bytes + 1 : type.bytes;
  }
  if (bytes <= table.rules.key_bytes) return;
  table.notices.push_back(fmt::format(
      "{} refuses a row whose primary key takes more than {} bytes, unless primary_key_limit_size is raised",
      table.dialect.title, table.rules.key_bytes));
}

// What the source was keyed by, or else one column: preferably a time, by which detail rows are usually looked up.
Names sort_key(TableDesign& table, const Table& model) {
  Names key;
  for (const std::string& name : model.indexed) {
    if (key.size() < kMostSortColumns && may_be_key(table, table.column(name))) key.push_back(name);
  }
  if (!key.empty()) return key;
  const auto rank = [&](const ColumnDesign& column) {
    const Kind kind = column.field.type.kind;
    if (!may_be_key(table, column)) return column.is_chosen ? 6 : (kind == Kind::text ? 4 : 5);
    if (has_date(kind)) return 0;
    if (column.type.strings == nullptr) return 1;
    return column.type.is_capped ? 3 : 2;
  };
  return {std::ranges::min_element(table.columns, {}, rank)->field.name};
}

}  // namespace

void choose_key(TableDesign& table, const Table& model) {
  const bool sorts = !table.rules.sort_clause.empty();
  table.is_unique = !model.key.empty();
  table.key = table.is_unique || !sorts ? model.key : sort_key(table, model);
  for (const std::string& name : table.key) make_key(table, table.column(name));
  if (table.is_unique) note_long_key(table);
  if (!sorts) return;
  std::ranges::stable_sort(table.columns, {}, [&](const ColumnDesign& column) {
    return std::ranges::find(table.key, column.field.name) - table.key.begin();
  });
}

}  // namespace penstock
