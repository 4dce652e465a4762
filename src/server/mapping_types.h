#pragma once

#include "core/types.h"

// The coarse types that other tools' field lists have.
namespace penstock::server {

inline Names mapping_types() { return {"Long", "Double", "String", "Boolean", "Date", "Bytes"}; }

inline const char* mapping_type(const Type& type) {
  if (type.kind == Kind::integer) return "Long";
  if (is_numeric(type.kind)) return "Double";
  if (type.kind == Kind::boolean) return "Boolean";
  if (has_date(type.kind) || type.kind == Kind::time) return "Date";
  return type.kind == Kind::binary ? "Bytes" : "String";
}

}  // namespace penstock::server
