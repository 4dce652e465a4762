#pragma once

#include <string_view>

namespace penstock {

// The SQL of a product that is reached through ODBC, where it departs from the standard.
struct Spelling {
  std::string_view text_prefix;
  // "{}" stands for hexadecimal digits, or for a quoted ISO value. An instant's is in UTC, and names no zone.
  std::string_view binary;
  std::string_view date = "CAST({} AS DATE)";
  std::string_view timestamp = "CAST({} AS TIMESTAMP)";
  std::string_view instant = timestamp;
  std::string_view first_row = "SELECT 1 {} FETCH FIRST 1 ROWS ONLY";
  bool has_brackets = false;  // [a name]
  bool has_q_quotes = false;  // q'[a text]'
};

}  // namespace penstock
