#include "connectors/mysql/json_numbers.h"

#include <fmt/format.h>

#include <array>
#include <charconv>
#include <cmath>

#include "core/error.h"
#include "core/json_check.h"
#include "core/number_text.h"

namespace penstock::mysql {
namespace {

constexpr int kLargestPower = 308;

double power_of_ten(int exponent) {
  static const auto kPowers = [] {
    std::array<double, kLargestPower + 1> powers{};
    for (size_t i = 0; i < powers.size(); ++i) read_float(fmt::format("1e{}", i), powers.at(i));
    return powers;
  }();
  return kPowers.at(exponent);
}

// MySQL's reading of digits and an exponent: as many digits as fit an integer, the rest one rounding each, and then a
// product or quotient with a rounded power of ten.
double read_as_mysql(std::string_view digits, int exponent, bool negative) {
  const uint64_t limit = negative ? uint64_t{1} << 63 : UINT64_MAX;
  uint64_t whole = 0;
  for (; !digits.empty() && whole <= (limit - (digits[0] - '0')) / 10; digits.remove_prefix(1))
    whole = whole * 10 + (digits[0] - '0');
  auto value = static_cast<double>(whole);
  for (const char digit : digits) value = value * 10 + (digit - '0');
  if (exponent < -kLargestPower) {
    value /= power_of_ten(kLargestPower);
    exponent += kLargestPower;
  }
  return exponent >= 0 ? value * power_of_ten(exponent) : value / power_of_ten(-exponent);
}

// Tries the digits of the value and of its near neighbours, at ever more lengths. The parser rounds twice, so there are
// a few doubles that it never yields.
std::string search_spelling(double value) {
  const double size = std::abs(value);
  const long double gap = size - std::nextafter(size, 0);
  for (int count = 15; count <= 24; ++count) {
    for (int step = 0; step < 24; ++step) {
      const long double nudge = (step % 2 == 0 ? step : -step - 1) * 0.2L;
      char text[64];
      const Numeral numeral = *Numeral::read(
          {text,
           std::to_chars(text, std::end(text), size + nudge * gap, std::chars_format::scientific, count - 1).ptr});
      const std::string digits = std::string(numeral.whole).append(numeral.fraction);
      const int exponent = numeral.exponent - count + 1;
      if (!numeral.negative && read_as_mysql(digits, exponent, value < 0) == size)
        return fmt::format("{}{}e{}", value < 0 ? "-" : "", digits, exponent);
    }
  }
  throw Error(ErrorKind::data, fmt::format("MySQL cannot be made to read the JSON number {} exactly", value))
      .hint("round the number, or keep the document in a text column");
}

std::string spelling_of(std::string_view number) {
  const auto numeral = Numeral::read(number);
  // Fifteen digits, and a power of ten up to the 22nd, are exact as doubles.
  const bool is_safe = !numeral || (numeral->whole.size() + numeral->fraction.size() <= 15 &&
                                    std::abs(numeral->exponent - std::ssize(numeral->fraction)) <= 22);
  double value = 0;
  if (is_safe || is_64_bit_integer(number) || read_float(number, value) != nullptr || value == 0)
    return std::string(number);
  return search_spelling(value);
}

}  // namespace

void append_respelled_json(std::string_view json, std::string& out) {
  const char* copied = json.data();
  for_each_json_number(json, [&](std::string_view number) {
    out.append(copied, number.data()).append(spelling_of(number));
    copied = number.data() + number.size();
  });
  out.append(copied, json.data() + json.size());
}

}  // namespace penstock::mysql
