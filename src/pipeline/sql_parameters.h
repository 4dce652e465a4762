#pragma once

#include <string>
#include <string_view>

#include "pipeline/parameters.h"
#include "sql/dialect.h"

namespace penstock {

// Fills the parameters into SQL so that, whatever a value holds, the statement keeps the shape its author gave it.
// Throws for a value that cannot stand where it is written.
std::string bind_sql(std::string_view sql, const Syntax& syntax, const Resolver& resolve);

}  // namespace penstock
