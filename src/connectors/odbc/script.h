#pragma once

#include "sql/dialect.h"

namespace penstock::odbc {

// The statements of a script. One that begins a block of code takes all the rest.
Names split_script(const Syntax& syntax, std::string_view script);

}  // namespace penstock::odbc
