#include "connectors/postgres/types.h"

#include <fmt/format.h>

#include "core/calendar.h"

namespace penstock::postgres {
namespace {

constexpr uint32_t kBitOid = 1560, kVarbitOid = 1562;
constexpr int kModifierHeader = 4;

Type numeric_type(int modifier) {
  if (modifier < 0) return Type::decimal(0, 0);
  modifier -= kModifierHeader;
  return Type::decimal(modifier >> 16, ((modifier & 0x7FF) ^ 1024) - 1024);  // the scale has eleven bits and a sign
}

// What INTERVAL YEAR, INTERVAL DAY TO MINUTE and the like cut a value to.
int64_t interval_unit(int modifier) {
  const auto has = [fields = modifier >> 16](int bit) { return (fields >> bit & 1) != 0; };
  constexpr int kMonth = 1, kDay = 3, kHour = 10, kMinute = 11, kSecond = 12;
  if (has(kSecond)) return 0;
  if (has(kMinute)) return 60 * kMicrosPerSecond;
  if (has(kHour)) return 3600 * kMicrosPerSecond;
  if (has(kDay)) return INT64_MAX;
  return has(kMonth) ? -1 : -12;
}

std::optional<Type> type_of(const CatalogType& catalog, Limits& limits) {
  const int modifier = catalog.modifier;
  const int digits = modifier < 0 || (modifier & 0xFFFF) > 6 ? 6 : modifier & 0xFFFF;
  const int64_t first_day = days_from_civil({.year = -4713, .month = 11, .day = 24});
  switch (const auto wire = static_cast<Wire>(catalog.oid)) {
    case Wire::boolean:
      return Type::of(Kind::boolean);
    case Wire::bytea:
      return Type::of(Kind::binary);
    case Wire::name:
      limits.max_bytes = 63;
      return Type::text(63);
    case Wire::int2:
      return Type::integer(16);
    case Wire::int4:
      return Type::integer(32);
    case Wire::int8:
      return Type::integer(64);
    case Wire::oid:
      return Type::integer(32, true);
    case Wire::float4:
      return Type::of(Kind::float32);
    case Wire::float8:
      return Type::of(Kind::float64);
    case Wire::money:
      limits.decimal_nan = false;
      return Type::decimal(19, catalog.money_scale);
    case Wire::numeric:
      return numeric_type(modifier);
    case Wire::text:
    case Wire::varchar:
    case Wire::bpchar:
      if (modifier < 0) return Type::text();
      return Type{.kind = Kind::text, .length = modifier - kModifierHeader, .padded = wire == Wire::bpchar};
    case Wire::json:
    case Wire::jsonb:
      limits.json_nul_escape = limits.json_repeated_keys = wire == Wire::json;
      return Type::of(Kind::json);
    case Wire::uuid:
      return Type::of(Kind::uuid);
    case Wire::date:
      limits.min = first_day;
      limits.max = days_from_civil({.year = 5'874'897, .month = 12, .day = 31});
      return Type::of(Kind::date);
    case Wire::time:
      return Type::temporal(Kind::time, digits);
    case Wire::timestamp:
    case Wire::timestamptz:
      limits.min = first_day * kMicrosPerDay;
      limits.max = days_from_civil({.year = 294'277, .month = 1, .day = 1}) * kMicrosPerDay - 1;
      return Type::temporal(wire == Wire::timestamp ? Kind::timestamp : Kind::instant, digits);
    case Wire::interval:
      limits.interval_unit = interval_unit(modifier);
      return Type::temporal(Kind::interval, digits);
    default:
      return std::nullopt;
  }
}

}  // namespace

Field field_of(const CatalogType& type) {
  Field field{.native = {.family = std::string(kFamily), .name = type.declared}};
  field.limits.nul = false;
  if (const auto known = type_of(type, field.limits)) {
    field.type = *known;
    field.native.id = type.oid;
  } else if (type.receive == "vector_recv" || type.receive == "halfvec_recv") {
    field.type =
        Type::vector(std::max(type.modifier, 0), type.receive == "vector_recv" ? Element::float32 : Element::float16);
    field.limits.non_finite = false;
    field.native.id = type.oid;
  } else if (type.is_enum) {
    field.type = Type::text(63);
    field.native.id = static_cast<uint32_t>(Wire::label);
  } else if (type.oid == kBitOid || type.oid == kVarbitOid) {
    field.type = Type::text(std::max(type.modifier, 0));
    field.limits.bit_string = type.modifier > 0 ? type.modifier : 64;
  }
  return field;
}

}  // namespace penstock::postgres
