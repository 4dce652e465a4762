#pragma once

#include <cstdint>
#include <string>

#include "core/types.h"

namespace penstock::postgres {

inline constexpr std::string_view kFamily = "postgresql";

// The types that have a binary codec here, by OID. A field's is in native.id. So is that of a pgvector
// type, which differs from database to database.
enum class Wire : uint32_t {
  other = 0,  // travels as its text
  boolean = 16,
  bytea = 17,
  name = 19,
  int8 = 20,
  int2 = 21,
  int4 = 23,
  text = 25,
  oid = 26,
  json = 114,
  float4 = 700,
  float8 = 701,
  money = 790,
  bpchar = 1042,
  varchar = 1043,
  date = 1082,
  time = 1083,
  timestamp = 1114,
  timestamptz = 1184,
  interval = 1186,
  numeric = 1700,
  uuid = 2950,
  jsonb = 3802,
  label = 3500,  // any enum
};

inline Wire wire_of(const Field& field) { return static_cast<Wire>(field.native.id); }

// A column's type, with any domain resolved to the type under it.
struct CatalogType {
  uint32_t oid = 0;
  int modifier = -1;
  std::string declared;  // as format_type spells it
  bool is_enum = false;
  int money_scale = 2;
  std::string receive;  // the name of the function that reads its binary form
};

Field field_of(const CatalogType& type);

}  // namespace penstock::postgres
