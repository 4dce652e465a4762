#pragma once

#include "core/types.h"

// What several products' TypeRules do to a field.
namespace penstock::odbc {

template <Kind kind>
void as(Field& field) {
  field.type = Type::of(kind);
}

template <int bits, bool is_unsigned = false>
void as_integer(Field& field) {
  field.type = Type::integer(bits, is_unsigned);
}

// For a time whose digits the driver gives rightly.
template <Kind kind>
void as_timed(Field& field) {
  field.type = Type::temporal(kind, field.type.scale);
}

template <Kind kind>
void as_ieee(Field& field) {
  as<kind>(field);
  field.limits.non_finite = true;
}

inline void as_whole_seconds(Field& field) { field.type = Type::temporal(Kind::timestamp, 0); }

}  // namespace penstock::odbc
