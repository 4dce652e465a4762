#pragma once

#include <string>

#include "connectors/duckdb/library.h"
#include "core/types.h"

// DuckDB copies the text of each 2,048 rows of a result, and counts that copy against no limit. One large value in a
// file's dictionary can so become gigabytes.
namespace penstock::duckdb {

void define_chunk_guard(c::Connection* connection);

// A BIGINT for a select list, which fails the query before rows are copied whose `fields` have more than those bytes.
std::string chunk_guard(const Schema& fields, size_t most_bytes);

}  // namespace penstock::duckdb
