#pragma once

#include <set>
#include <string>
#include <string_view>

#include "pipeline/load.h"

namespace penstock::datax {

// Puts the variables into the text, and reads the result as DataX's JSON library does: with comments, single quotes,
// bare keys, spare commas and line breaks in strings. The strings are spelled as in a pipeline, so an unset ${name}
// is a parameter. After a problem the result is null.
Node parse_job(std::string_view source, const Arguments& variables, std::set<std::string>& used,
               std::vector<Problem>& problems);

}  // namespace penstock::datax
