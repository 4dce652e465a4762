#include "transforms/shapes.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "core/error.h"

namespace penstock::transforms {
namespace {

bool is_exact(const Type& type) {
  return type.kind == Kind::boolean || type.kind == Kind::integer || type.kind == Kind::decimal ||
         type.kind == Kind::number;
}

bool is_float(const Type& type) { return type.kind == Kind::float32 || type.kind == Kind::float64; }

// With the sign.
int bits_of(const Type& type) {
  if (type.kind == Kind::boolean) return 8;
  return type.bits == 0 ? 64 : type.bits + (type.is_unsigned ? 1 : 0);
}

int whole_digits(const Type& type) {
  if (layout_of(type.kind) != Layout::word) return type.precision - type.scale;
  return static_cast<int>(std::to_string(uint64_t{1} << (bits_of(type) - 1)).size());
}

Type common_exact_type(const Type& a, const Type& b) {
  if (layout_of(a.kind) == Layout::word && layout_of(b.kind) == Layout::word) {
    return Type::integer(static_cast<int>(std::bit_ceil(std::max({8, bits_of(a), bits_of(b)}) + 0U)));
  }
  const auto is_unbounded = [](const Type& type) { return type.kind == Kind::number && type.precision == 0; };
  if (is_unbounded(a) || is_unbounded(b)) return Type::of(Kind::number);
  const int scale = std::max({a.scale, b.scale, 0});
  return Type::decimal(std::max({whole_digits(a), whole_digits(b), 0}) + scale, scale);
}

}  // namespace

std::vector<size_t> find_fields(const Schema& input, const Names& names) {
  std::vector<size_t> found;
  for (const std::string& name : names) {
    const size_t index = require_field(input, name, "the step's input");
    if (std::ranges::contains(found, index)) throw Error(ErrorKind::invalid, "the field is named twice").column(name);
    found.push_back(index);
  }
  return found;
}

Field retyped(const Field& field, Type type) {
  return {.name = field.name,
          .type = std::move(type),
          .nullable = field.nullable,
          .comment = field.comment,
          .limits = {.invalid_dates = true}};
}

void forget_key_with(Table& shape, const std::string& field) {
  if (std::ranges::contains(shape.key, field)) shape.key.clear();
}

void offer_key(Table& shape, const Schema& fields) {
  if (std::ranges::none_of(fields, &Field::nullable)) shape.key = names_of(fields);
}

void require_distinct_names(const Schema& fields) {
  std::set<std::string> seen;
  for (const Field& field : fields) {
    if (!seen.insert(field.name).second) {
      throw Error(ErrorKind::invalid, "the step would give two fields of this name").column(field.name);
    }
  }
}

std::optional<Type> common_type(const Type& a, const Type& b) {
  if (a == b) return a;
  if (a.kind == Kind::vector && b.kind == Kind::vector)
    return a.element == b.element ? std::optional(Type::vector(0, a.element)) : std::nullopt;
  if (is_exact(a) && is_exact(b)) return common_exact_type(a, b);
  const auto fits_double = [](const Type& type) {
    return is_float(type) || (type.kind == Kind::integer && bits_of(type) <= 53);
  };
  if (fits_double(a) && fits_double(b)) return Type::of(Kind::float64);

  const auto both_among = [&](Kind narrow, Kind wide) {
    return (a.kind == narrow || a.kind == wide) && (b.kind == narrow || b.kind == wide);
  };
  Type common{.kind = a.kind,
              .scale = std::max(a.scale, b.scale),
              .length = a.length == 0 || b.length == 0 ? 0 : std::max(a.length, b.length)};
  if (a.kind == b.kind) return common;
  for (const auto& [narrow, wide] : {std::pair(Kind::json, Kind::text), std::pair(Kind::time, Kind::duration),
                                     std::pair(Kind::date, Kind::timestamp)}) {
    common.kind = wide;
    if (both_among(narrow, wide)) return common;
  }
  return std::nullopt;
}

std::optional<Field> common_field(const Field& a, const Field& b) {
  const auto type = common_type(a.type, b.type);
  if (!type) return std::nullopt;
  const bool alike = a.type == b.type && a.native.family == b.native.family && a.native.name == b.native.name &&
                     a.native.collation == b.native.collation;
  Field field = alike ? a : retyped(a, *type);
  field.nullable = a.nullable || b.nullable;
  return field;
}

}  // namespace penstock::transforms
