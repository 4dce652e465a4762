#include "sql/column_types.h"

#include <fmt/format.h>
#include <algorithm>
#include <cmath>

#include "core/strings.h"

namespace penstock {
namespace {

constexpr int64_t kBytesPerCharacter = 4;
constexpr int64_t kLongestFixed = 255;

std::string integer_type(const TypeTable& types, int bits, bool is_unsigned) {
  const auto found = std::ranges::find_if(types.integers, [&](const IntegerType& each) {
    return each.is_unsigned ? is_unsigned && each.bits >= bits : each.bits >= bits + (is_unsigned ? 1 : 0);
  });
  return found == types.integers.end() ? "" : std::string(found->name);
}

std::string decimal_type(const TypeTable& types, const Type& type) {
  const bool fits = type.precision > 0 && type.precision <= types.max_precision && type.scale >= 0 &&
                    type.scale <= std::min(type.precision, types.max_scale);
  return fits ? fmt::format(fmt::runtime(types.decimal), type.precision, type.scale) : std::string(types.any_number);
}

std::string timed_type(const TypeTable& types, std::string_view pattern, int digits) {
  return fmt::format(fmt::runtime(pattern), digits == types.implied_digits ? "" : fmt::format("({})", digits));
}

std::string vector_type(const VectorTypes& types, const Type& type) {
  if (type.element > Element::bfloat16) return std::string(type.element == Element::int8 ? types.bytes : "");
  return fmt::format(fmt::runtime(type.dimension == 0 ? types.floats : types.sized_floats), type.dimension);
}

// PostgreSQL's json and MariaDB's keep the text as it was written.
bool keeps_spelling(const Field& field) {
  return (field.native.family == "postgresql" && field.native.name == "json") || !field.native.charset.empty();
}

int64_t least_limit(int64_t a, int64_t b) { return a == 0 || b == 0 ? a + b : std::min(a, b); }

int64_t longest_labels(const Type& type) {
  int64_t longest = 1, all = 0;
  for (const std::string& label : type.labels) {
    longest = std::max(longest, std::ssize(label));
    all += std::ssize(label) + 1;
  }
  return type.is_set ? all : longest;
}

// The most bytes that the text of a value takes; 0 if there is no limit.
int64_t text_bytes(const Field& field) {
  const Type& type = field.type;
  switch (type.kind) {
    case Kind::boolean:
    case Kind::integer:
    case Kind::float32:
    case Kind::float64:
    case Kind::time:
    case Kind::duration:
      return 32;
    case Kind::decimal:
    case Kind::number:  // with a sign, a point and a leading zero
      return type.precision == 0 ? 0 : std::max({type.precision, type.scale, type.precision - type.scale}) + 3;
    case Kind::uuid:
      return 36;
    case Kind::date:
    case Kind::timestamp:
    case Kind::instant:
      return 40;
    case Kind::interval:
      return 100;
    case Kind::vector:
      return 0;
    case Kind::binary:
      return 2 * least_limit(type.length, field.limits.max_bytes);
    case Kind::text:
      if (!type.labels.empty()) return longest_labels(type);
      [[fallthrough]];
    default:
      return least_limit(type.length * kBytesPerCharacter, field.limits.max_bytes);
  }
}

ColumnType string_type(const StringTypes& strings, int64_t length, bool padded, int64_t bytes) {
  const bool is_fixed = padded && !strings.fixed.empty() && length > 0 && length <= kLongestFixed;
  return {.name = is_fixed ? fmt::format(fmt::runtime(strings.fixed), length) : sized_type(strings, length),
          .strings = &strings,
          .is_capped = strings.unlimited_bytes != 0 && (bytes == 0 || bytes > strings.unlimited_bytes),
          .bytes = bytes};
}

ColumnType binary_type(const TypeTable& types, const Field& field) {
  const int64_t bytes = least_limit(field.type.length, field.limits.max_bytes);
  return string_type(types.binary, types.counts_bytes ? bytes : field.type.length, field.type.padded, bytes);
}

// Empty if the product has no type of that kind.
std::string named_type(const TypeTable& types, const Field& field) {
  const Type& type = field.type;
  switch (type.kind) {
    case Kind::boolean:
      return types.boolean.empty() ? integer_type(types, 8, false) : std::string(types.boolean);
    case Kind::integer:
      return integer_type(types, type.bits == 0 ? 64 : type.bits, type.is_unsigned);
    case Kind::float32:
      return std::string(types.float32);
    case Kind::float64:
      return std::string(types.float64);
    case Kind::decimal:
    case Kind::number: {
      const std::string integer = type.bits == 0 ? "" : integer_type(types, type.bits, type.is_unsigned);
      return integer.empty() ? decimal_type(types, type) : integer;
    }
    case Kind::json:
      return std::string(keeps_spelling(field) ? types.json_verbatim : types.json);
    case Kind::uuid:
      return std::string(types.uuid);
    case Kind::vector:
      return vector_type(types.vectors, type);
    case Kind::date:
      return std::string(types.date);
    case Kind::time:
      return type.scale > types.most_time_digits ? "" : timed_type(types, types.time, type.scale);
    case Kind::duration:
      return timed_type(types, types.duration, type.scale);
    case Kind::interval:
      return timed_type(types, types.interval, type.scale);
    case Kind::timestamp:
    case Kind::instant:
      if (type.scale > types.most_timestamp_digits) return {};
      return timed_type(types, type.kind == Kind::instant ? types.instant : types.timestamp, type.scale);
    default:
      return {};
  }
}

}  // namespace

ColumnType lossless_type(const TypeTable& types, const Field& field) {
  if (field.type.kind == Kind::binary && !types.binary.unlimited.empty()) return binary_type(types, field);
  std::string name = named_type(types, field);
  if (name.empty()) return text_type(types, field);
  return {.name = std::move(name), .bytes = layout_of(field.type.kind) == Layout::word ? 8 : 16};
}

ColumnType text_type(const TypeTable& types, const Field& field) {
  const int64_t bytes = text_bytes(field);
  int64_t characters = field.type.kind == Kind::text ? field.type.length : 0;
  if (types.units_per_character != 0) characters = characters == 0 ? bytes : characters * types.units_per_character;
  ColumnType type = string_type(types.text, types.counts_bytes ? bytes : characters, field.type.padded, bytes);
  type.is_hex = field.type.kind == Kind::binary;
  return type;
}

std::string whole_number_type(const TypeTable& types, const Type& type) {
  if (type.kind != Kind::decimal || type.scale != 0) return {};
  return integer_type(types, static_cast<int>(std::ceil(type.precision * std::log2(10.0))) + 1, false);
}

std::string sized_type(const StringTypes& strings, int64_t length) {
  return length == 0 || length > strings.longest ? std::string(strings.unlimited)
                                                 : fmt::format(fmt::runtime(strings.varying), length);
}

std::string base_name(std::string_view type_name) {
  return lower(type_name.substr(0, type_name.find_first_of(" (<[")));
}

}  // namespace penstock
