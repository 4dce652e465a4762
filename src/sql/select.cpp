#include "sql/select.h"

#include <fmt/format.h>

#include "core/strings.h"
#include "sql/spelling.h"

namespace penstock {
namespace {

// A bound with fewer values than the key stands before every key that starts with them.
std::string compare_key(const Syntax& syntax, const Table& table, Names key, const Names& bound,
                        std::string_view strict, std::string_view last) {
  key.resize(bound.size());
  Names literals;
  for (size_t i = 0; i < key.size(); ++i) {
    literals.push_back(
        syntax.literal(table.fields[require_field(table.fields, key[i], "the table")].type, bound.at(i)));
  }
  if (syntax.protocol != Protocol::mysql && syntax.protocol != Protocol::odbc)
    return fmt::format("({}) {} ({})", syntax.names(key), last, join(literals));
  // MySQL uses no index for a comparison of rows, and the others have none.
  std::string condition = fmt::format("{} {} {}", syntax.name(key.back()), last, literals.back());
  for (size_t i = key.size() - 1; i-- > 0;) {
    condition = fmt::format("({0} {1} {2} OR {0} = {2} AND {3})", syntax.name(key[i]), strict, literals[i], condition);
  }
  return condition;
}

// What both bounds start with is tested once, as the server does this for every row.
Names range_conditions(const Syntax& syntax, const Table& table, Names key, Names lower, Names upper) {
  Names conditions;
  while (!lower.empty() && upper.size() > 1 && lower.front() == upper.front()) {
    conditions.push_back(
        all_equal(syntax, {table.fields[require_field(table.fields, key.front(), "the table")]}, lower));
    for (Names* values : {&key, &lower, &upper}) values->erase(values->begin());
  }
  if (!lower.empty()) conditions.push_back(key_at_least(syntax, table, key, lower));
  if (!upper.empty()) conditions.push_back(key_below(syntax, table, key, upper));
  return conditions;
}

Names split_conditions(const Syntax& syntax, const Table& table, const Split& split) {
  Names conditions;
  switch (split.by) {
    case Split::By::whole:
      break;
    case Split::By::null_key:
      conditions.push_back(syntax.name(split.key.front()) + " IS NULL");
      break;
    case Split::By::key:
      return range_conditions(syntax, table, split.key, split.lower, split.upper);
    case Split::By::pages:
      if (!split.lower.empty()) conditions.push_back(fmt::format("ctid >= '({},0)'", to_integer(split.lower.front())));
      if (!split.upper.empty()) conditions.push_back(fmt::format("ctid < '({},0)'", to_integer(split.upper.front())));
      break;
  }
  return conditions;
}

std::string from_clause(const Syntax& syntax, const Scan& scan) {
  return " FROM " + (scan.query.empty() ? rows_of(syntax, scan.table) : parenthesise(bare_query(scan.query)) + " q");
}

}  // namespace

std::string key_at_least(const Syntax& syntax, const Table& table, const Names& key, const Names& bound) {
  return compare_key(syntax, table, key, bound, ">", ">=");
}

std::string key_below(const Syntax& syntax, const Table& table, const Names& key, const Names& bound) {
  return compare_key(syntax, table, key, bound, "<", "<");
}

std::string has_one_of(const Syntax& syntax, const Schema& fields, std::span<const Names> values) {
  if (fields.size() == 1) {
    const auto literal = [&](const Names& row) { return syntax.literal(fields[0].type, row[0]); };
    return fmt::format("{} IN ({})", syntax.name(fields[0].name), join_each(values, ", ", literal));
  }
  return "(" + join_each(values, " OR ", [&](const Names& row) { return all_equal(syntax, fields, row); }) + ")";
}

std::string all_equal(const Syntax& syntax, const Schema& fields, const Names& values, std::string_view separator) {
  Names conditions;
  for (size_t i = 0; i < fields.size(); ++i)
    conditions.push_back(syntax.name(fields[i].name) + " = " + syntax.literal(fields[i].type, values[i]));
  return conditions.empty() ? "1 = 1" : join(conditions, separator);
}

std::string rows_of(const Syntax& syntax, const Table& table) {
  return (table.only ? "ONLY " : "") + syntax.name(table.name);
}

std::string select_sql(const Syntax& syntax, const Scan& scan, const Names& columns, const Split& split) {
  const std::string list = join(columns);
  if (!scan.query.empty() && scan.filter.empty() && list == syntax.names(names_of(scan.table.fields))) {
    return bare_query(scan.query) + "\n";
  }
  Names conditions = split_conditions(syntax, scan.table, split);
  if (!scan.filter.empty()) conditions.push_back(parenthesise(scan.filter));
  return "SELECT " + list + from_clause(syntax, scan) +
         (conditions.empty() ? "" : " WHERE " + join(conditions, " AND "));
}

std::string any_row_sql(const Syntax& syntax, const TableName& table, const std::string& condition) {
  return fmt::format(fmt::runtime(syntax.spelling != nullptr ? syntax.spelling->first_row : "SELECT 1 {} LIMIT 1"),
                     fmt::format("FROM {} WHERE {}", syntax.name(table), condition));
}

std::string trial_sql(const Syntax& syntax, const Scan& scan) {
  return "SELECT " + syntax.names(names_of(scan.fields)) + from_clause(syntax, scan) +
         (scan.filter.empty() ? "" : " WHERE " + scan.filter) +
         (syntax.protocol == Protocol::odbc ? "\n" : "\nLIMIT 0");
}

std::string parenthesise(const std::string& sql) { return "(\n" + sql + "\n)"; }

std::string bare_query(std::string_view query) {
  query = trim(query);
  while (query.ends_with(';')) query = trim(query.substr(0, query.size() - 1));
  return std::string(query);
}

}  // namespace penstock
