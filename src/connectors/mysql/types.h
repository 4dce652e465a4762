#pragma once

#include <mysql.h>

#include <string>

#include "core/types.h"

namespace penstock::mysql {

inline constexpr std::string_view kFamily = "mysql";

// From 1970 to 2038. Recent MariaDB has twice that.
inline constexpr int64_t kTimestampSpan = (int64_t{1} << 31) * 1'000'000;

// A column from its COLUMN_TYPE in information_schema, such as "decimal(10,2) unsigned".
Field field_from_catalog(std::string name, const std::string& column_type, const std::string& charset);
// A column of a query's result. `charset` is the name of wire.charsetnr.
Field field_from_result(const MYSQL_FIELD& wire, const std::string& charset, int bytes_per_character);

bool is_binary_string(const MYSQL_FIELD& wire);
inline bool is_bit(const Field& field) { return field.native.name.starts_with("bit"); }

}  // namespace penstock::mysql
