#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/types.h"

namespace penstock::transforms {

// The positions of these fields. Throws if the step's input lacks one, or if two names mean the same field.
std::vector<size_t> find_fields(const Schema& input, const Names& names);

// The field with another type, and nothing left of how its old one was declared.
Field retyped(const Field& field, Type type);

// For a field whose values may no longer tell rows apart.
void forget_key_with(Table& shape, const std::string& field);
// Makes these fields, which are unique together, the key, unless one of them can be NULL.
void offer_key(Table& shape, const Schema& fields);

void require_distinct_names(const Schema& fields);

// A type that holds every value of both exactly, if there is one.
std::optional<Type> common_type(const Type& a, const Type& b);
// `a`, made to hold the values of `b` too. Nothing if no type can.
std::optional<Field> common_field(const Field& a, const Field& b);

// Whether a cast may make two values one, as '1' and '01' are one number.
inline bool may_merge_values(const Type& from, const Type& to) {
  return layout_of(from.kind) == Layout::bytes && to.kind != Kind::text && to.kind != Kind::binary && from != to;
}

}  // namespace penstock::transforms
