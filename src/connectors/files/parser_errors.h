#pragma once

#include "core/error.h"

namespace penstock::files {

inline constexpr const char* kEncodingHint =
    "set encoding to the one in which the file was saved, such as gbk or windows-1252";
inline constexpr const char* kLongRowHint = "look for a quote that is never closed, or raise settings.memory";
inline constexpr const char* kQuoteHint =
    "double each quote inside a quoted value; or set escape: '\\' or quote: none, as the file was written";
inline constexpr const char* kOneObjectHint = "each line must hold one JSON object";

Error row_too_long(size_t max_row_bytes);

// DuckDB's complaints about a file advise options that only DuckDB has. This keeps the cause and advises ours.
// Other errors come back as they are.
Error in_our_terms(const Error& error, size_t max_row_bytes);

}  // namespace penstock::files
