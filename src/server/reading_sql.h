#pragma once

#include <string>

#include "sql/dialect.h"

// An input's SQL runs in a read-only session. These keep it to one statement that cannot leave that session.
namespace penstock::server {

// Throws unless the SQL is one query, or one condition, and names no file.
void require_reading_sql(const std::string& sql, bool is_query, const Dialect& dialect);

// Whether the SQL could change something all the same: where sessions may not be read-only, whatever we cannot vouch
// for.
bool could_still_write(const std::string& sql, const Dialect& dialect);

}  // namespace penstock::server
