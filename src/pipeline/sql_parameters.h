#pragma once

#include <string>
#include <string_view>

#include "pipeline/parameters.h"
#include "sql/dialect.h"

namespace penstock {

// Fills the parameters into SQL so that, whatever a value holds, the statement keeps the shape its author gave it.
// Throws for a value that cannot stand where it is written.
std::string bind_sql(std::string_view sql, const Syntax& syntax, const Resolver& resolve);

// Stands among the tokens for what a server could read otherwise than we do.
inline constexpr std::string_view kUnclearToken = "/*!";

// The words of SQL whose parameters are filled in, in lower case, and its punctuation. What is quoted is just its
// opening mark, and comments are left out.
Names sql_tokens(std::string_view sql, const Syntax& syntax);

}  // namespace penstock
