#pragma once

#include <string>

#include "core/connector.h"
#include "sql/dialect.h"

namespace penstock {

// `key` >= `bound`, or `key` < `bound`, in the order of the key's columns.
std::string key_at_least(const Syntax& syntax, const Table& table, const Names& key, const Names& bound);
std::string key_below(const Syntax& syntax, const Table& table, const Names& key, const Names& bound);

// A condition that the fields have one of these lists of values (as value_string gives them).
std::string has_one_of(const Syntax& syntax, const Schema& fields, std::span<const Names> values);

// "a = 1 AND b = 2"; with ", " as the separator, a list of assignments.
std::string all_equal(const Syntax& syntax, const Schema& fields, const Names& values,
                      std::string_view separator = " AND ");

// The table as it stands after FROM.
std::string rows_of(const Syntax& syntax, const Table& table);

// The SELECT for one split. `columns` spells scan.fields as the connector wants them sent.
std::string select_sql(const Syntax& syntax, const Scan& scan, const Names& columns, const Split& split);

// A query that returns one row if any of the table meets the condition.
std::string any_row_sql(const Syntax& syntax, const TableName& table, const std::string& condition);

// A statement that fails if the scan is wrong. It returns no rows, but for ODBC, where it is only to be prepared. The
// filter stands here without parentheses, so that it cannot close the ones that select_sql puts around it.
std::string trial_sql(const Syntax& syntax, const Scan& scan);

// A user's SQL in parentheses, on lines of its own so that a closing comment does not swallow them.
std::string parenthesise(const std::string& sql);

// A user's query without the semicolon that may end it.
std::string bare_query(std::string_view query);

}  // namespace penstock
