#include "core/number_text.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <utility>

#include "core/strings.h"

namespace penstock {
namespace {

constexpr int kMaxExponent = 200'000;  // PostgreSQL's numeric, the widest, has 131,072 digits before the point
constexpr const char* kNotANumber = "is not a number";

char* write_digits(char* out, UInt128 value) {
  if (value <= UINT64_MAX) return std::to_chars(out, out + kMaxNumberText, static_cast<uint64_t>(value)).ptr;
  return std::to_chars(out, out + kMaxNumberText, value).ptr;
}

template <typename Float>
char* write_shortest(char* out, Float value) {
  if (std::isnan(value)) return store_bytes(out, "NaN");
  if (std::isinf(value)) return store_bytes(out, value < 0 ? "-Infinity" : "Infinity");
  // Past this, fixed notation would print the binary value's digits rather than the shortest.
  constexpr double kExactIntegers = sizeof(Float) == 4 ? 1e7 : 1e15;
  const double size = std::abs(value);
  const bool fixed = size == 0 || (size >= 1e-5 && size < kExactIntegers);
  return std::to_chars(out, out + kMaxNumberText, value,
                       fixed ? std::chars_format::fixed : std::chars_format::scientific)
      .ptr;
}

bool take_sign(std::string_view& text) {
  const bool negative = text.starts_with('-');
  if (negative || text.starts_with('+')) text.remove_prefix(1);
  return negative;
}

// The usual case: a few plain digits, and no more places than the scale.
bool read_short_decimal(std::string_view text, int scale, Int128& unscaled) {
  const bool negative = text.starts_with('-');
  text.remove_prefix(negative ? 1 : 0);
  if (text.size() > 18 || text.empty() || text == ".") return false;
  int64_t digits = 0;
  size_t point = text.size();
  for (size_t at = 0; at < text.size(); ++at) {
    if (const auto digit = static_cast<uint8_t>(text[at] - '0'); digit <= 9) {
      digits = digits * 10 + digit;
    } else if (text[at] != '.' || std::exchange(point, at) != text.size()) {
      return false;
    }
  }
  const int missing = scale - static_cast<int>(point == text.size() ? 0 : text.size() - point - 1);
  if (missing < 0 || missing > 20) return false;
  unscaled = (negative ? -digits : digits) * kPowersOfTen[missing];
  return true;
}

template <typename Float>
bool prints_as(Float value, const Numeral& numeral) {
  char text[kMaxNumberText];
  const auto printed = Numeral::read({text, write_shortest(text, value)});
  return printed && printed->same_value(numeral);
}

template <typename Float>
const char* read_shortest(std::string_view text, Float& value) {
  const auto numeral = Numeral::read(text);
  if (!numeral) {
    const auto special = read_non_finite(text);
    value = static_cast<Float>(special.value_or(0));
    return special ? nullptr : kNotANumber;
  }
  text = trim(text);
  if (text.starts_with('+')) text.remove_prefix(1);
  if (std::from_chars(text.data(), text.data() + text.size(), value).ec != std::errc()) return "is out of range";
  return prints_as(value, *numeral) || prints_as<double>(value, *numeral) ? nullptr : "would be rounded";
}

}  // namespace

char* write_integer(char* out, int64_t value) { return std::to_chars(out, out + kMaxNumberText, value).ptr; }

char* write_decimal(char* out, Int128 unscaled, int scale) {
  if (unscaled == kDecimalNaN) return store_bytes(out, "NaN");
  if (unscaled < 0) *out++ = '-';
  const auto size = static_cast<UInt128>(unscaled < 0 ? -unscaled : unscaled);
  if (scale == 0) return write_digits(out, size);
  char* end = write_digits(out, size);
  if (const auto missing = scale + 1 - (end - out); missing > 0) {
    std::copy_backward(out, end, end + missing);
    std::fill_n(out, missing, '0');
    end += missing;
  }
  char carried = '.';
  for (char* place = end - scale; place <= end; ++place) std::swap(*place, carried);
  return end + 1;
}

char* write_float(char* out, float value) { return write_shortest(out, value); }
char* write_float(char* out, double value) { return write_shortest(out, value); }

std::optional<Numeral> Numeral::read(std::string_view text) {
  text = trim(text);
  Numeral numeral;
  numeral.negative = take_sign(text);
  numeral.whole = take_digits(text);
  if (text.starts_with('.')) {
    text.remove_prefix(1);
    numeral.fraction = take_digits(text);
  }
  if (numeral.whole.empty() && numeral.fraction.empty()) return std::nullopt;
  if (text.starts_with('e') || text.starts_with('E')) {
    text.remove_prefix(1);
    const bool negative = take_sign(text);
    const std::string_view digits = take_digits(text);
    if (digits.empty() || digits.size() > 9 || to_integer(digits) > kMaxExponent) return std::nullopt;
    numeral.exponent = static_cast<int>(negative ? -to_integer(digits) : to_integer(digits));
  }
  if (!text.empty()) return std::nullopt;
  return numeral;
}

int Numeral::digit(int64_t power) const {
  const int64_t place = power - exponent;
  if (place >= 0) return place < std::ssize(whole) ? whole[whole.size() - 1 - place] - '0' : 0;
  return -place <= std::ssize(fraction) ? fraction[-place - 1] - '0' : 0;
}

Numeral::Span Numeral::span() const {
  Span span{.above = exponent + std::ssize(whole), .last = exponent - std::ssize(fraction)};
  while (span.above > span.last && digit(span.above - 1) == 0) --span.above;
  if (span.above == span.last) return {};
  while (digit(span.last) == 0) ++span.last;
  return span;
}

bool Numeral::same_value(const Numeral& other) const {
  const Span digits = span();
  if (digits != other.span() || (negative != other.negative && digits != Span{})) return false;
  for (int64_t power = digits.last; power < digits.above; ++power) {
    if (digit(power) != other.digit(power)) return false;
  }
  return true;
}

void Numeral::append_plain(Buffer& out) const {
  const Span digits = span();
  if (negative && digits != Span{}) out.push('-');
  const int64_t last = std::min<int64_t>(0, exponent - std::ssize(fraction));
  for (int64_t power = std::max<int64_t>(digits.above, 1) - 1; power >= last; --power) {
    if (power == -1) out.push('.');
    out.push(static_cast<char>('0' + digit(power)));
  }
}

std::optional<double> read_non_finite(std::string_view text) {
  text = trim(text);
  const bool negative = take_sign(text);
  if (equals_ignoring_case(text, "nan")) return NAN;
  if (equals_ignoring_case(text, "inf") || equals_ignoring_case(text, "infinity"))
    return negative ? -INFINITY : INFINITY;
  return std::nullopt;
}

const char* read_decimal(std::string_view text, int scale, Int128& unscaled) {
  if (read_short_decimal(text, scale, unscaled)) [[likely]]
    return nullptr;
  const auto numeral = Numeral::read(text);
  if (!numeral) {
    const auto special = read_non_finite(text);
    if (!special) return kNotANumber;
    unscaled = kDecimalNaN;
    return std::isnan(*special) ? nullptr : "is out of range";
  }
  const Numeral::Span span = numeral->span();
  if (span.last < -scale) return "would be rounded";
  if (span.above + scale > kMaxDecimalDigits) return "is out of range";
  unscaled = 0;
  for (int64_t power = span.above - 1; power >= -scale; --power) unscaled = unscaled * 10 + numeral->digit(power);
  if (numeral->negative) unscaled = -unscaled;
  return nullptr;
}

const char* read_float(std::string_view text, float& value) { return read_shortest(text, value); }
const char* read_float(std::string_view text, double& value) { return read_shortest(text, value); }

}  // namespace penstock
