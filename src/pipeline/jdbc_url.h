#pragma once

#include <string>
#include <string_view>

namespace penstock {

// The URL without a jdbc: prefix. Oracle's, SQL Server's and IBM's own forms become scheme://host/database?options.
std::string in_usual_form(std::string_view url);

}  // namespace penstock
