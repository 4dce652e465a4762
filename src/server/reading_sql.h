#pragma once

#include <string>

#include "sql/dialect.h"

// An input's SQL runs in a read-only session. These keep it to one statement that cannot leave that session.
namespace penstock::server {

// Throws unless the SQL is one query, or one condition, and names no file.
void require_reading_sql(const std::string& sql, bool is_query, const Dialect& dialect);

// Whether it calls a function that could write, on a system that may have no read-only sessions.
bool could_write_through_call(const std::string& sql, const Dialect& dialect);

}  // namespace penstock::server
