#pragma once

#include <span>
#include <string>
#include <vector>

#include "sql/dialect.h"

namespace penstock {

// The statements that create one table and comment on it.
struct TableScript {
  TableName table;
  std::string sql;
};

// Sorts a user's SQL by table. Throws, naming the statement, unless all that it does is create some of `tables` and
// comment on those. A name without a space is in `default_space`. An empty space is not known yet, and matches any.
std::vector<TableScript> read_create_script(const Dialect& dialect, std::string_view sql,
                                            std::span<const TableName> tables, const std::string& default_space);

}  // namespace penstock
