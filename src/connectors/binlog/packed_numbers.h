#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "core/buffer.h"
#include "core/calendar.h"
#include "core/number_text.h"

// The stored forms of MySQL's decimals and times, which rows and JSON share.
namespace penstock::binlog {

// A decimal is groups of up to nine digits, highest byte first. All bits are inverted in a negative one, and then the
// first bit is.
class DecimalFormat {
 public:
  DecimalFormat() = default;
  DecimalFormat(int precision, int scale);

  [[nodiscard]] size_t size() const { return size_; }
  // These take size() bytes. `Unsigned` holds the precision.
  static bool is_negative(const char* stored) { return (stored[0] & 0x80) == 0; }
  template <typename Unsigned>
  [[nodiscard]] Unsigned magnitude(const char* stored) const {
    Unsigned value = 0;
    for_each_group(stored, [&](uint32_t group, int digits) {
      value = value * static_cast<uint32_t>(kPowersOfTen[digits]) + group;
    });
    return value;
  }
  void append_text(const char* stored, Buffer& out) const;

 private:
  static constexpr size_t size_of(int digits) { return digits == 9 ? 4 : (digits + 1) / 2; }

  template <typename Visit>
  void for_each_group(const char* stored, Visit visit) const {
    const uint8_t inverted = is_negative(stored) ? 0xFF : 0;
    uint8_t sign = 0x80;
    for (size_t i = 0; i < count_; ++i) {
      uint32_t group = 0;
      for (size_t left = size_of(digits_[i]); left > 0; --left, sign = 0)
        group = group << 8 | static_cast<uint8_t>(*stored++ ^ inverted ^ sign);
      visit(group, digits_[i]);
    }
  }

  std::array<uint8_t, 11> digits_{};  // of each group
  size_t count_ = 0, size_ = 0;
  int scale_ = 0;
};

// Hours, minutes and seconds as ten, six and six bits.
constexpr int64_t unpack_clock(uint64_t bits) {
  return static_cast<int64_t>(((bits >> 12 & 0x3FF) * 60 + (bits >> 6 & 63)) * 60 + (bits & 63)) * kMicrosPerSecond;
}

// Months in 17 bits with 13 to a year, the day in five, and a clock with five bits of hours.
constexpr CivilTime unpack_date_time(uint64_t bits, int64_t micros) {
  const auto months = static_cast<int>(bits >> 22 & 0x1FFFF);
  return {.date = {.year = months / 13, .month = months % 13, .day = static_cast<int>(bits >> 17 & 31)},
          .micros_of_day = unpack_clock(bits & 0x1FFFF) + micros};
}

}  // namespace penstock::binlog
