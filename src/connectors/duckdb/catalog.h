#pragma once

#include <span>
#include <string>
#include <vector>

#include "connectors/duckdb/session.h"

namespace penstock::duckdb {

inline constexpr const char* kDefaultSchema = "main";

// Names are matched without regard to letter case, as DuckDB does.
Names list_schemas(Session& session);
std::vector<Catalog::Entry> list_tables(Session& session, const std::string& schema);
std::vector<Table> describe_tables(Session& session, std::span<const TableName> names);

}  // namespace penstock::duckdb
