#include "core/value_check.h"

#include <fmt/format.h>
#include <algorithm>
#include <cmath>
#include <unordered_set>

#include "core/calendar.h"
#include "core/cast.h"
#include "core/json_check.h"
#include "core/number_text.h"
#include "core/strings.h"
#include "core/vectors.h"

namespace penstock {
namespace {

constexpr const char* kOutOfRange = "is out of range";
constexpr const char* kRounded = "would be rounded";
constexpr const char* kNotFinite = "is not finite";

struct Check {
  const Type& source;
  const Column& column;
  size_t rows;
  const Field& target;
  std::vector<Fault>& faults;
  const Type& type = target.type;
  const Limits& limits = target.limits;

  template <typename IsBad>
  void reject(const char* problem, IsBad is_bad) const {
    for (size_t row = 0; row < rows; ++row) {
      if (is_bad(row) && !column.is_null(row)) [[unlikely]] {
        faults.push_back(value_fault(type, column, row, problem, target));
      }
    }
  }
  template <typename T, typename IsBad>
  void reject_values(const char* problem, IsBad is_bad) const {
    reject(problem, [&](size_t row) { return is_bad(column.get<T>(row)); });
  }
  template <typename IsBad>
  void reject_bytes(const char* problem, IsBad is_bad) const {
    reject(problem, [&](size_t row) { return is_bad(column.bytes(row)); });
  }

  void nulls() const {
    if (target.nullable || !column.has_nulls()) return;
    for (size_t row = 0; row < rows; ++row) {
      if (column.is_null(row)) faults.push_back({row, target.name, "the value is NULL, but the column is NOT NULL"});
    }
  }

  void range(int64_t min, int64_t max) const {
    min = std::max(min, limits.min);
    max = std::min(max, limits.max);
    if (min == INT64_MIN && max == INT64_MAX) return;
    reject_values<int64_t>(kOutOfRange, [=](int64_t value) { return value < min || value > max; });
  }

  void integers() const {
    const int bits = type.bits == 0 ? 64 : type.bits;
    const auto max = static_cast<int64_t>(UINT64_MAX >> (64 - bits + (type.is_unsigned ? 0 : 1)));
    range(type.is_unsigned ? 0 : -max - 1, max);
    if (limits.year)
      reject_values<int64_t>(kOutOfRange, [](int64_t year) { return year != 0 && (year < 1901 || year > 2155); });
  }

  void floats() const {
    if (!limits.non_finite) reject_values<double>(kNotFinite, [](double value) { return !std::isfinite(value); });
    if (limits.float_decimals < 0) return;
    const double unit = std::pow(10.0, limits.float_decimals);
    reject_values<double>(kRounded, [&](double value) {
      const double whole = std::floor(value);
      const double stored = whole + std::rint((value - whole) * unit) / unit;
      return type.kind == Kind::float32 ? static_cast<float>(stored) != value : stored != value;
    });
  }

  void decimals() const {
    const Int128 max = type.bits == 64 ? Int128{UINT64_MAX} : kPowersOfTen[type.precision] - 1;
    const Int128 min = type.is_unsigned ? 0 : -max;
    reject_values<Int128>(kOutOfRange, [&](Int128 value) {
      return (value < min || value > max) && !(value == kDecimalNaN && limits.decimal_nan);
    });
  }

  void numbers() const {
    const bool sized = type.precision != 0;
    if (!sized && limits.non_finite) return;
    for (size_t row = 0; row < rows; ++row) {
      if (column.is_null(row)) continue;
      const char* problem = nullptr;
      if (const auto numeral = Numeral::read(column.bytes(row)); !numeral) {
        if (!sized || !limits.decimal_nan || column.bytes(row) != "NaN") problem = kNotFinite;
      } else if (const Numeral::Span span = numeral->span(); sized && span != Numeral::Span{}) {
        if (span.last < -type.scale) problem = kRounded;
        if (span.above > type.precision - type.scale || (numeral->negative && type.is_unsigned)) problem = kOutOfRange;
      }
      if (problem != nullptr) faults.push_back(value_fault(type, column, row, problem, target));
    }
  }

  void size() const {
    const auto length = static_cast<size_t>(type.length);
    if (length != 0) {
      reject_bytes("is too long", [&](std::string_view value) {
        return value.size() > length && (type.kind == Kind::binary || count_characters(value) > length);
      });
    }
    const auto max_bytes = static_cast<size_t>(limits.max_bytes);
    if (max_bytes != 0 && column.heap_size() > max_bytes) {
      reject_bytes("is too long", [&](std::string_view value) { return value.size() > max_bytes; });
    }
  }

  void labels() const {
    if (type.labels.empty() || (source.labels == type.labels && source.is_set == type.is_set)) return;
    const std::unordered_set<std::string_view> known(type.labels.begin(), type.labels.end());
    const auto unknown = [&](std::string_view label) { return !known.contains(label); };
    reject_bytes("is not one of the labels", [&](std::string_view value) {
      return type.is_set ? !value.empty() && std::ranges::any_of(split(value, ','), unknown) : unknown(value);
    });
  }

  void text() const {
    size();
    labels();
    if (type.padded)
      reject_bytes("would lose its trailing spaces", [](std::string_view value) { return value.ends_with(' '); });
    if (!limits.empty) {
      reject_bytes("is empty, which the target would store as NULL; empty_strings: null allows that",
                   [](std::string_view value) { return value.empty(); });
    }
    if (!limits.nul && column.bytes(0, rows).contains('\0')) {
      reject_bytes("holds a NUL character, which the target cannot store; nul_bytes can strip or replace it",
                   [](std::string_view value) { return value.contains('\0'); });
    }
  }

  void json() const {
    text();
    if (!limits.json_nul_escape && column.bytes(0, rows).contains("\\u0000")) {
      reject_bytes("holds \\u0000, a NUL character, which the target cannot store; nul_bytes can strip or replace it",
                   has_nul_escape);
    }
    if (!limits.json_repeated_keys) reject_bytes("has a key twice, and would lose one of its values", has_repeated_key);
    if (limits.json_unchecked) reject_bytes("is not JSON", [](std::string_view value) { return !is_json(value); });
    if (limits.json_objects_only)
      reject_bytes("is not a JSON object", [](std::string_view value) { return !trim(value).starts_with('{'); });
    if (limits.json_as_doubles) reject_bytes("holds a number that would be rounded", has_wide_number);
  }

  void binary() const {
    size();
    const auto length = static_cast<size_t>(type.length);
    if (type.padded)
      reject_bytes("would be padded with zero bytes", [&](std::string_view value) { return value.size() < length; });
  }

  void vectors() const {
    for (size_t row = 0; row < rows; ++row) {
      if (column.is_null(row)) continue;
      const size_t dimension = dimension_of(type.element, column.bytes(row).size());
      if (type.dimension != 0 && dimension != type.dimension) {
        const std::string problem = fmt::format("has {} dimensions, not {}", dimension, type.dimension);
        faults.push_back(value_fault(type, column, row, problem, target));
      } else if (!limits.non_finite && !is_finite_vector(type.element, column.bytes(row))) {
        faults.push_back(value_fault(type, column, row, "has an element that is not finite", target));
      } else if (type.element == Element::sparse && limits.min == 0 && has_negative_weight(column.bytes(row))) {
        faults.push_back(value_fault(type, column, row, "has a negative element", target));
      }
    }
  }

  template <typename Micros>
  void fraction(Micros micros_of) const {
    if (type.scale >= 6) return;
    const auto unit = static_cast<int64_t>(kPowersOfTen[6 - type.scale]);
    reject(kRounded, [&](size_t row) { return micros_of(row) % unit != 0; });
  }

  void dates() const {
    const int64_t min = std::max(limits.min, kEarliestValid);
    const int64_t max = std::min(limits.max, kInfinity - 1);
    for (size_t row = 0; row < rows; ++row) {
      const auto value = column.get<int64_t>(row);
      if (value >= min && value <= max) [[likely]]
        continue;
      const char* problem = kOutOfRange;
      if (is_infinite(value)) problem = limits.non_finite ? nullptr : kNotFinite;
      if (is_invalid_date(value)) {
        problem = limits.invalid_dates ? nullptr : "is not in the calendar; invalid_dates: null writes NULL instead";
      }
      if (problem != nullptr && !column.is_null(row)) faults.push_back(value_fault(type, column, row, problem, target));
    }
    if (type.kind == Kind::date) return;
    fraction([this](size_t row) {
      const auto value = column.get<int64_t>(row);
      if (is_infinite(value)) return int64_t{0};
      return is_invalid_date(value) ? value - kZeroDate : value;
    });
  }

  void clocks() const {
    range(type.kind == Kind::time ? 0 : INT64_MIN, type.kind == Kind::time ? kMicrosPerDay : INT64_MAX);
    fraction([this](size_t row) { return column.get<int64_t>(row); });
  }

  void intervals() const {
    fraction([this](size_t row) {
      const int64_t micros = column.get<Interval>(row).micros;
      return is_infinite(micros) ? 0 : micros;
    });
    if (limits.interval_unit == 0) return;
    reject_values<Interval>("would be cut", [this](Interval value) {
      if (limits.interval_unit < 0)
        return value.micros != 0 || value.days != 0 || value.months % limits.interval_unit != 0;
      return value.micros % limits.interval_unit != 0;
    });
  }
};

}  // namespace

void check_column(const Type& source, const Column& column, size_t rows, const Field& target,
                  std::vector<Fault>& faults) {
  const Check check{source, column, rows, target, faults};
  check.nulls();
  switch (target.type.kind) {
    case Kind::boolean:
    case Kind::uuid:
      return;
    case Kind::integer:
      return check.integers();
    case Kind::float32:
    case Kind::float64:
      return check.floats();
    case Kind::decimal:
      return check.decimals();
    case Kind::number:
      return check.numbers();
    case Kind::text:
      return check.text();
    case Kind::json:
      return check.json();
    case Kind::binary:
      return check.binary();
    case Kind::date:
    case Kind::timestamp:
    case Kind::instant:
      return check.dates();
    case Kind::time:
    case Kind::duration:
      return check.clocks();
    case Kind::interval:
      return check.intervals();
    case Kind::vector:
      return check.vectors();
  }
}

}  // namespace penstock
