#pragma once

#include <bit>
#include <cmath>
#include <random>

#include "core/batch.h"
#include "core/calendar.h"
#include "core/number_text.h"
#include "core/value_text.h"

namespace penstock {

// Seeded values of every size, with the small and the extreme ones as likely as the rest.
class RandomValues {
 public:
  explicit RandomValues(uint64_t seed) : engine_(seed) {}

  int64_t between(int64_t low, int64_t high) { return std::uniform_int_distribution<int64_t>(low, high)(engine_); }
  int64_t any_size(int bits) { return static_cast<int64_t>(engine_()) >> between(64 - bits, 63); }

  Int128 digits(int most) {
    Int128 value = 0;
    for (int64_t count = between(0, most); count > 0; --count)
      value = value * 10 + (between(0, 2) == 0 ? 0 : between(0, 9));
    return between(0, 1) == 0 ? value : -value;
  }

  std::string text() {
    constexpr const char* kPieces[] = {"a",  "Z", "\\", "\t", "\n", "\r", "'",
                                       "\"", "N", "é",  "数", "😀", " x", "plain text"};
    std::string result;
    for (int64_t count = between(0, between(0, 9) == 0 ? 300 : 6); count > 0; --count)
      result += kPieces[between(0, std::ssize(kPieces) - 1)];
    return result;
  }

  void set(const Type& type, Column& column, size_t row) {
    switch (type.kind) {
      case Kind::boolean:
        return column.set(row, between(0, 1));
      case Kind::integer:
        return column.set(row, any_size(type.bits));
      case Kind::float32:
        return column.set<double>(row, finite(std::bit_cast<float>(static_cast<uint32_t>(engine_()))));
      case Kind::float64:
        return column.set(row, finite(std::bit_cast<double>(engine_())));
      case Kind::decimal:
        return column.set(row, digits(type.precision));
      case Kind::number:
        column.heap().end_at(
            write_decimal(column.heap().room(kMaxNumberText), digits(38), static_cast<int>(between(0, 38))));
        return column.end_bytes(row);
      case Kind::uuid:
        return column.set(row, UInt128{engine_()} << 64 | engine_());
      case Kind::date:
        return column.set(row, any_size(22));
      case Kind::time:
        return column.set(row, between(0, kMicrosPerDay));
      case Kind::interval:
        return column.set(
            row, Interval{any_size(64), static_cast<int32_t>(any_size(32)), static_cast<int32_t>(any_size(32))});
      case Kind::duration:
      case Kind::timestamp:
      case Kind::instant:
        return column.set(row, any_size(58));
      default:
        return column.set_bytes(row, text());
    }
  }

  Batch batch(const Schema& schema, size_t rows) {
    Batch result;
    result.reset(schema, {.rows = rows});
    for (; result.rows < rows; ++result.rows) {
      for (size_t i = 0; i < schema.size(); ++i) {
        between(0, 9) == 0 ? result.columns[i].set_null(result.rows)
                           : set(schema[i].type, result.columns[i], result.rows);
      }
    }
    return result;
  }

 private:
  template <typename Float>
  static Float finite(Float value) {
    return std::isfinite(value) ? value : 0;
  }

  std::mt19937_64 engine_;
};

// The stored bytes of a value, which is the strictest way to compare two.
inline std::string stored_form(const Column& column, size_t row) {
  if (column.is_null(row)) return "NULL";
  if (column.layout() == Layout::bytes) return "=" + std::string(column.bytes(row));
  const size_t size = column.layout() == Layout::wide ? 16 : 8;
  return {static_cast<const char*>(column.raw_values()) + row * size, size};
}

}  // namespace penstock
