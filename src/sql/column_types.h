#pragma once

#include <string>

#include "sql/table_rules.h"

namespace penstock {

struct ColumnType {
  std::string name;
  const StringTypes* strings = nullptr;  // the types that it is one of, if it is text or bytes
  bool is_hex = false;                   // text that spells bytes
  bool is_capped = false;                // the source could hold longer values
  int64_t bytes = 0;                     // the most that a value takes; 0 if unknown
};

// The type in `types` that holds every value of the field, whatever its own is called.
ColumnType lossless_type(const TypeTable& types, const Field& field);
// The same among the types of text alone, for a key. Of bytes it gives their hexadecimal digits.
ColumnType text_type(const TypeTable& types, const Field& field);
// The narrowest integer for a decimal without a fraction; empty if there is none.
std::string whole_number_type(const TypeTable& types, const Type& type);
// A string of that length, as the product counts it, or else the one without a limit.
std::string sized_type(const StringTypes& strings, int64_t length);

std::string base_name(std::string_view type_name);  // "varchar" of "VARCHAR(20)"

}  // namespace penstock
