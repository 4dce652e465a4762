#pragma once

#include "core/error.h"

namespace penstock::files {

// DuckDB's complaints about a file advise options that only DuckDB has. This keeps the cause and advises ours.
// Other errors come back as they are.
Error in_our_terms(const Error& error, size_t max_row_bytes);

}  // namespace penstock::files
