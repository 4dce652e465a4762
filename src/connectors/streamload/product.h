#pragma once

#include <cstdint>
#include <string_view>

#include "core/endpoint.h"
#include "sql/dialect.h"

namespace penstock::streamload {

// What a table does with two rows of one key.
enum class Model : uint8_t { duplicate, primary, unique, aggregate };

// Where the two lines of products differ.
struct Product {
  std::string_view row_delimiter_header;
  std::string_view partial_update_header;
  std::string_view delete_field;
  Model deletable;  // the model that takes delete_field
  std::string_view overwrite;
  std::string_view whole_overwrite_setting;  // so that it covers every partition, old and new
  int datetime_digits;                       // of a bare DATETIME
  // JSON bodies are one array, and fill JSON columns from typed values. CSV makes a JSON number, true, false or null
  // a string. Otherwise they are lines, and every value is parsed from its text.
  bool typed_json;
};

inline constexpr Product kStarRocks = {.row_delimiter_header = "row_delimiter",
                                       .partial_update_header = "partial_update",
                                       .delete_field = "__op",
                                       .deletable = Model::primary,
                                       .overwrite = "INSERT OVERWRITE",
                                       .whole_overwrite_setting = "dynamic_overwrite = false",
                                       .datetime_digits = 6,
                                       .typed_json = true};

inline constexpr Product kDoris = {.row_delimiter_header = "line_delimiter",
                                   .partial_update_header = "partial_columns",
                                   .delete_field = "__DORIS_DELETE_SIGN__",
                                   .deletable = Model::unique,
                                   .overwrite = "INSERT OVERWRITE TABLE",
                                   .whole_overwrite_setting = "enable_auto_create_when_overwrite = true",
                                   .datetime_digits = 0,
                                   .typed_json = false};

inline const Product& product_of(const Endpoint& endpoint) {
  return endpoint.system == "starrocks" ? kStarRocks : kDoris;
}

}  // namespace penstock::streamload
