#include "core/types.h"

#include <fmt/format.h>
#include <algorithm>

#include "core/error.h"
#include "core/strings.h"
#include "core/vectors.h"

namespace penstock {

Type Type::of(Kind kind) {
  switch (kind) {
    case Kind::integer:
      return integer(64);
    case Kind::decimal:
      return decimal(kMaxDecimalDigits, 0);
    case Kind::time:
    case Kind::duration:
    case Kind::interval:
    case Kind::timestamp:
    case Kind::instant:
      return temporal(kind, 6);
    default:
      return {.kind = kind};
  }
}

Type Type::integer(int bits, bool is_unsigned) {
  if (bits == 64 && is_unsigned) return {.kind = Kind::decimal, .bits = 64, .is_unsigned = true, .precision = 20};
  return {.kind = Kind::integer, .bits = bits, .is_unsigned = is_unsigned};
}

Type Type::decimal(int precision, int scale) {
  const bool fits = precision > 0 && precision <= kMaxDecimalDigits && scale >= 0 && scale <= precision;
  return {.kind = fits ? Kind::decimal : Kind::number, .precision = precision, .scale = scale};
}

Layout layout_of(Kind kind) {
  switch (kind) {
    case Kind::decimal:
    case Kind::uuid:
    case Kind::interval:
      return Layout::wide;
    case Kind::number:
    case Kind::text:
    case Kind::json:
    case Kind::binary:
    case Kind::vector:
      return Layout::bytes;
    default:
      return Layout::word;
  }
}

std::string to_string(const Type& type) {
  const auto sized = [&](std::string_view fixed, std::string_view varying, std::string_view any) {
    return type.length == 0 ? std::string(any) : fmt::format("{}({})", type.padded ? fixed : varying, type.length);
  };
  const auto fractional = [&](std::string_view name) { return fmt::format("{}({})", name, type.scale); };
  if (type.bits != 0) return fmt::format("{}int{}", type.is_unsigned ? "u" : "", type.bits);
  switch (type.kind) {
    case Kind::boolean:
      return "boolean";
    case Kind::integer:
      return "integer";
    case Kind::float32:
      return "float";
    case Kind::float64:
      return "double";
    case Kind::decimal:
    case Kind::number:
      return type.precision == 0 ? "numeric" : fmt::format("decimal({},{})", type.precision, type.scale);
    case Kind::text:
      if (!type.labels.empty()) return fmt::format("{}({})", type.is_set ? "set" : "enum", join(type.labels, ","));
      return sized("char", "varchar", "text");
    case Kind::json:
      return "json";
    case Kind::binary:
      return sized("binary", "varbinary", "bytes");
    case Kind::uuid:
      return "uuid";
    case Kind::date:
      return "date";
    case Kind::time:
      return fractional("time");
    case Kind::duration:
      return fractional("duration");
    case Kind::interval:
      return "interval";
    case Kind::timestamp:
      return fractional("timestamp");
    case Kind::instant:
      return fractional("timestamptz");
    case Kind::vector:
      return fmt::format("{}{}", vector_type_name(type.element),
                         type.dimension == 0 ? "" : fmt::format("({})", type.dimension));
  }
  return {};
}

std::optional<size_t> find_field(const Schema& schema, std::string_view name) {
  std::optional<size_t> similar;
  int similar_count = 0;
  for (size_t i = 0; i < schema.size(); ++i) {
    if (schema[i].name == name) return i;
    if (equals_ignoring_case(schema[i].name, name)) {
      similar = i;
      ++similar_count;
    }
  }
  return similar_count == 1 ? similar : std::nullopt;
}

size_t require_field(const Schema& schema, const std::string& name, std::string_view owner) {
  if (const auto index = find_field(schema, name)) return *index;
  const Names names = names_of(schema);
  const auto guess = nearest(name, names);
  throw Error(ErrorKind::invalid, fmt::format("{} has no field named '{}'", owner, name))
      .column(name)
      .hint(guess ? fmt::format("did you mean '{}'?", *guess) : "its fields are " + join(names));
}

Names names_of(const Schema& schema) {
  Names names;
  names.reserve(schema.size());
  for (const Field& field : schema) names.push_back(field.name);
  return names;
}

}  // namespace penstock
