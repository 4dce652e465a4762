#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>

#include "connectors/duckdb/session.h"

// Left to itself, DuckDB divides decimals as doubles, gives up on products at 18 digits, rounds a quoted number to
// the type beside it, and answers a division by zero with NULL or infinity.
namespace penstock::transforms {

// The query, with each of those places rewritten where an exact form exists. Its tables must exist in the session.
std::string make_exact(duckdb::Session& session, const std::string& sql);

// The part of that which needs no types. Returns whether the query's meaning has changed.
bool prepare_arithmetic(duckdb::Session& session, nlohmann::json& syntax);

// Defines, once a database, the macros that rewritten queries call.
void define_arithmetic(duckdb::Session& session);

}  // namespace penstock::transforms
