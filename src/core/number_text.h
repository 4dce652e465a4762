#pragma once

#include <array>
#include <optional>
#include <string_view>

#include "core/buffer.h"
#include "core/types.h"

namespace penstock {

inline constexpr std::array<Int128, kMaxDecimalDigits + 1> kPowersOfTen = [] {
  std::array<Int128, kMaxDecimalDigits + 1> powers{1};
  for (size_t i = 1; i < powers.size(); ++i) powers[i] = powers[i - 1] * 10;
  return powers;
}();

// Each of these writes at most this many bytes, and returns the end.
inline constexpr size_t kMaxNumberText = 48;
char* write_integer(char* out, int64_t value);
char* write_decimal(char* out, Int128 unscaled, int scale);
char* write_float(char* out, float value);  // the shortest digits that read back the same
char* write_float(char* out, double value);

// A finite number as written: its value is whole.fraction times ten to the exponent.
struct Numeral {
  bool negative = false;
  std::string_view whole, fraction;
  int exponent = 0;

  static std::optional<Numeral> read(std::string_view text);

  // The powers of ten just above the first digit that is not zero, and of the last. Both are 0 for zero.
  struct Span {
    int64_t above = 0, last = 0;
    bool operator==(const Span&) const = default;
  };
  [[nodiscard]] Span span() const;
  [[nodiscard]] int digit(int64_t power) const;
  [[nodiscard]] bool same_value(const Numeral& other) const;
  void append_plain(Buffer& out) const;  // without an exponent, keeping zeros at the end of the fraction
};

// NaN or an infinity, in any usual spelling.
std::optional<double> read_non_finite(std::string_view text);

// These return nullptr, or why `text` has no exact value of that type.
const char* read_decimal(std::string_view text, int scale, Int128& unscaled);
const char* read_float(std::string_view text, float& value);
const char* read_float(std::string_view text, double& value);

}  // namespace penstock
