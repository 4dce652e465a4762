#pragma once

#include <string_view>
#include <vector>

#include "core/connector.h"

namespace penstock {

// The tables that an expression such as "orders_[001-100];archive_*.orders" matches now: each once, with its space,
// in the order written. Throws an Error that names the table, or the pattern, that is not there.
std::vector<TableName> match_tables(std::string_view expression, Catalog& catalog);

}  // namespace penstock
