#pragma once

#include <optional>
#include <string_view>

#include "core/types.h"

namespace penstock {

// The type that a MySQL, PostgreSQL or DuckDB type name, or one of Long, String, Double, Boolean, Date and Bytes,
// stands for. Where the systems disagree about a name, the result is the wider of their types.
std::optional<Type> parse_type_name(std::string_view text);

Names type_names();

}  // namespace penstock
