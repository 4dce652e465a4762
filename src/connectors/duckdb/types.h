#pragma once

#include <string>

#include "core/types.h"

namespace penstock::duckdb {

// A column of the type that DuckDB spells `type_name`. Types that no Kind holds exactly are carried as their text.
Field make_field(std::string name, const std::string& type_name);

// The DuckDB type that holds every value of the field.
std::string column_type(const Field& field);

// SQL that turns `value` from the field's column_type into the form in which it crosses the bridge, and back.
// The way back raises an error rather than round a value that crosses as text.
std::string to_bridge(const Field& field, const std::string& value);
std::string from_bridge(const Field& field, const std::string& value);

// to_bridge for each field, taken from the column of its name.
std::string select_list(const Schema& fields);

}  // namespace penstock::duckdb
