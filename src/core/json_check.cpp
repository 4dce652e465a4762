#include "core/json_check.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <span>
#include <utility>
#include <vector>

#include "core/number_text.h"
#include "core/strings.h"

namespace penstock {
namespace {

size_t closing_quote(std::string_view json, size_t opening) {
  size_t at = opening + 1;
  while (at < json.size() && json[at] != '"') at += json[at] == '\\' ? 2 : 1;
  return std::min(at, json.size());
}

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

// Tries ever more digits of the value, and of its neighbourhood, all of which a correct parser rounds to it.
std::optional<std::string> search_spelling(double value) {
  const double size = std::abs(value);
  const long double gap = size - std::nextafter(size, 0);
  for (int count = 17; count <= 48; ++count) {
    for (const long double nudge : {0.0L, 0.2L, -0.2L, 0.4L, -0.4L}) {
      char text[64];
      const std::string_view printed(
          text, std::to_chars(text, std::end(text), size + nudge * gap, std::chars_format::scientific, count - 1).ptr);
      double correct = 0;
      std::from_chars(printed.begin(), printed.end(), correct);
      const Numeral numeral = *Numeral::read(printed);
      const std::string digits = std::string(numeral.whole).append(numeral.fraction);
      const int exponent = numeral.exponent - count + 1;
      if (correct == size && read_as_mysql(digits, exponent, value < 0) == size)
        return fmt::format("{}{}e{}", value < 0 ? "-" : "", digits, exponent);
    }
  }
  return std::nullopt;
}

}  // namespace

bool has_nul_escape(std::string_view json) {
  for (size_t at = json.find('\\'); at != std::string_view::npos; at = json.find('\\', at + 2)) {
    if (json.substr(at).starts_with("\\u0000")) return true;
  }
  return false;
}

bool has_repeated_key(std::string_view json) {
  thread_local std::vector<std::string_view> keys;
  thread_local std::vector<size_t> first_keys;  // of the open objects
  keys.clear();
  first_keys.clear();
  std::string_view last_string;
  for (size_t at = 0; at < json.size(); ++at) {
    if (json[at] == '"') {
      const size_t opening = std::exchange(at, closing_quote(json, at));
      last_string = json.substr(opening, at - opening);
    } else if (json[at] == ':') {
      keys.push_back(last_string);
    } else if (json[at] == '{') {
      first_keys.push_back(keys.size());
    } else if (json[at] == '}' && !first_keys.empty()) {
      const std::span own = std::span(keys).subspan(first_keys.back());
      std::ranges::sort(own);
      if (std::ranges::adjacent_find(own) != own.end()) return true;
      keys.resize(first_keys.back());
      first_keys.pop_back();
    }
  }
  return false;
}

void for_each_json_number(std::string_view json, const std::function<void(std::string_view)>& visit) {
  for (size_t at = 0; at < json.size(); ++at) {
    if (json[at] == '"') {
      at = closing_quote(json, at);
    } else if (json[at] == '-' || (json[at] >= '0' && json[at] <= '9')) {
      const std::string_view number = json.substr(at, json.find_first_not_of("0123456789+-.eE", at) - at);
      visit(number);
      at += number.size() - 1;
    }
  }
}

std::optional<std::string> spelling_for_mysql(std::string_view number) {
  const auto numeral = Numeral::read(number);
  // Fifteen digits, and a power of ten up to the 22nd, are exact as doubles.
  if (!numeral || (numeral->whole.size() + numeral->fraction.size() <= 15 &&
                   std::abs(numeral->exponent - std::ssize(numeral->fraction)) <= 22)) {
    return std::string(number);
  }
  Int128 whole = 0;
  if (number.find_first_of(".eE") == std::string_view::npos && read_decimal(number, 0, whole) == nullptr &&
      whole >= INT64_MIN && whole <= UINT64_MAX) {
    return std::string(number);
  }
  double value = 0;
  if (read_float(number, value) != nullptr) return std::nullopt;
  return value == 0 ? "0.0" : search_spelling(value);
}

}  // namespace penstock
