#include "engine/narrowing.h"

#include <cmath>

#include "core/calendar.h"

namespace penstock {
namespace {

constexpr const char *kOverflow = "overflow", *kRounded = "be rounded", *kCut = "be too long",
                     *kUnreadable = "not convert";

bool is_exact(Kind kind) { return kind == Kind::integer || kind == Kind::decimal || kind == Kind::number; }
bool is_float(Kind kind) { return kind == Kind::float32 || kind == Kind::float64; }
bool is_clock(Kind kind) { return kind == Kind::time || kind == Kind::duration || kind == Kind::interval; }

// The number of digits before the point, as a logarithm so that integers and decimals compare.
double magnitude(const Type& type) {
  if (type.bits != 0) return (type.bits - (type.is_unsigned ? 0 : 1)) * std::log10(2.0);
  if (type.precision == 0) return INFINITY;
  return type.precision - type.scale;
}

const char* to_exact(const Type& from, const Type& to) {
  if (from.kind == Kind::boolean) return nullptr;
  if (!is_exact(from.kind) && !is_float(from.kind)) return kUnreadable;
  if (std::isinf(magnitude(to))) return nullptr;
  if (std::isinf(magnitude(from))) return "overflow or be rounded";
  const bool overflows = magnitude(from) > magnitude(to) || (to.is_unsigned && !from.is_unsigned);
  if (from.scale > to.scale) return overflows ? "overflow or be rounded" : kRounded;
  return overflows ? kOverflow : nullptr;
}

const char* to_float(const Field& from, const Field& to) {
  if (is_float(from.type.kind))
    return from.type.kind > to.type.kind || to.limits.float_decimals != from.limits.float_decimals ? kRounded : nullptr;
  if (!is_exact(from.type.kind)) return kUnreadable;
  return magnitude(from.type) + from.type.scale > (to.type.kind == Kind::float32 ? 6 : 15) ? kRounded : nullptr;
}

const char* to_string_type(const Field& from, const Field& to) {
  if (!to.type.labels.empty()) return from.type.labels == to.type.labels ? nullptr : "not be one of the labels";
  if (from.type.kind == Kind::binary && to.limits.binary_as_hex)
    return to.type.length != 0 && (from.type.length == 0 || to.type.length < 2 * from.type.length) ? kCut : nullptr;
  if (from.type.kind != to.type.kind && (to.type.kind == Kind::json || from.type.kind == Kind::binary))
    return kUnreadable;
  constexpr int64_t kLongestPrinted = 70;
  const bool is_string = layout_of(from.type.kind) == Layout::bytes;
  int64_t longest = from.type.kind == Kind::uuid ? 36 : kLongestPrinted;
  if (is_string) longest = from.type.length == 0 ? INT64_MAX / 4 : from.type.length;
  const int64_t most_bytes = is_string ? longest * 4 : longest;
  const bool few_bytes =
      to.limits.max_bytes != 0 && to.limits.max_bytes < most_bytes && to.limits.max_bytes != from.limits.max_bytes;
  return few_bytes || (to.type.length != 0 && to.type.length < longest) ? kCut : nullptr;
}

const char* to_temporal(const Field& from, const Field& to) {
  if (has_date(from.type.kind) != has_date(to.type.kind) || is_clock(from.type.kind) != is_clock(to.type.kind))
    return kUnreadable;
  if (to.type.kind == Kind::date && from.type.kind != Kind::date) return "lose its time of day";
  if (from.type.scale > to.type.scale) return kRounded;
  if (is_clock(to.type.kind)) return from.type.kind > to.type.kind ? kOverflow : nullptr;
  if (from.limits.invalid_dates && !to.limits.invalid_dates) return "be a zero date";
  const bool ends_soon =
      to.type.kind != Kind::date && to.limits.max < make_timestamp({.year = 9999, .month = 1, .day = 1}, 0);
  return ends_soon && from.limits.max != to.limits.max ? kOverflow : nullptr;
}

const char* to_vector(const Type& from, const Type& to) {
  if (from.kind != Kind::vector) return kUnreadable;
  if (to.dimension != 0 && from.dimension != to.dimension) return "have another dimension";
  return from.element == to.element ? nullptr : kRounded;
}

const char* by_type(const Field& from, const Field& to) {
  const Kind kind = to.type.kind;
  if (kind == Kind::vector) return to_vector(from.type, to.type);
  if (is_exact(kind)) return to_exact(from.type, to.type);
  if (is_float(kind)) return to_float(from, to);
  if (has_date(kind) || is_clock(kind)) return to_temporal(from, to);
  if (layout_of(kind) == Layout::bytes) return to_string_type(from, to);
  return from.type.kind == kind ? nullptr : kUnreadable;
}

}  // namespace

const char* narrowing(const Field& from, const Field& to) {
  if (const char* risk = by_type(from, to)) return risk;
  return from.nullable && !to.nullable ? "be NULL" : nullptr;
}

}  // namespace penstock
