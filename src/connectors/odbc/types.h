#pragma once

#include "connectors/odbc/handle.h"

namespace penstock::odbc {

// A column as the driver describes it.
struct DriverType {
  SQLSMALLINT code = SQL_UNKNOWN_TYPE;
  std::string name;
  int64_t size = 0;
  int digits = 0;  // after the point
};

// A field without a name.
Field field_of(const Product& product, const DriverType& type);

// The rule by which field_of described it. One without a name if there was none.
const TypeRule& rule_of(const Product& product, const Field& field);

// Whether the table numbers this column itself. It may still take values.
bool is_identity(const Field& field);
void mark_as_identity(Field& field);

// Takes over the digits that Inquiries::columns gives.
void set_digits(Field& field, int digits);
// For a field of Kind::number.
bool would_round(const Product& product, const Field& field, std::string_view number);

// The type in which values of this kind cross to and from a driver, if not as text.
SQLSMALLINT c_type_of(Kind kind);

}  // namespace penstock::odbc
