#pragma once

#include <string>

#include "connectors/duckdb/session.h"

namespace penstock::transforms {

// What a query may look at: each row alone, or whole tables.
enum class Sight : uint8_t { row, tables };

// Throws ErrorKind::invalid, with what to write instead, if the query sees more than it may, would round a decimal
// without being asked to, or has a constant that cannot be read.
void check_plan(duckdb::Session& session, const std::string& sql, Sight sight);

}  // namespace penstock::transforms
