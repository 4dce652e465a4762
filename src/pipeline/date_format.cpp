#include "pipeline/date_format.h"

#include <fmt/format.h>
#include <algorithm>
#include <array>
#include <ctime>
#include <vector>

#include "core/calendar.h"
#include "core/strings.h"
#include "pipeline/characters.h"
#include "pipeline/mistakes.h"

namespace penstock {
namespace {

enum class Part : uint8_t { year, short_year, month, day, hour, minute, second, separator };

struct Token {
  std::string_view text;
  Part part;
};

constexpr auto kTokens = std::to_array<Token>({{"yyyy", Part::year},
                                               {"yy", Part::short_year},
                                               {"mm", Part::month},
                                               {"dd", Part::day},
                                               {"hh24", Part::hour},
                                               {"hh", Part::hour},
                                               {"mi", Part::minute},
                                               {"ss", Part::second},
                                               {"年", Part::separator},
                                               {"月", Part::separator},
                                               {"日", Part::separator}});

bool has(const std::vector<Token>& format, Part part) { return std::ranges::contains(format, part, &Token::part); }

// Reads tokens up to the offset, or up to whatever else is no token.
std::vector<Token> take_format(std::string_view& text) {
  std::vector<Token> format;
  while (!text.empty() && !(text[0] == '-' && text.size() > 1 && is_digit(text[1]))) {
    const auto* known = std::ranges::find_if(kTokens, [text](const Token& token) {
      return equals_ignoring_case(text.substr(0, token.text.size()), token.text);
    });
    if (known != kTokens.end()) {
      const bool is_minute = text.starts_with("mm") && has(format, Part::hour);
      format.push_back({.text = known->text, .part = is_minute ? Part::minute : known->part});
    } else if (std::string_view("-/:._ T").contains(text[0])) {
      format.push_back({.text = text.substr(0, 1), .part = Part::separator});
    } else {
      break;
    }
    text.remove_prefix(format.back().text.size());
  }
  return format;
}

std::optional<int64_t> take_number(std::string_view& text) {
  const std::string_view digits = take_while(text, is_digit);
  if (digits.empty() || digits.size() > 6) return std::nullopt;
  text.remove_prefix(digits.size());
  return to_integer(digits);
}

// `offset` is "+n" or "-n", then an optional "*k", then "/24" for hours or "/24/60" for minutes.
std::optional<CivilTime> shift(int64_t moment, std::string_view offset, const std::vector<Token>& format) {
  CivilTime time = split_timestamp(moment);
  if (offset.empty()) return time;
  if (offset[0] != '+' && offset[0] != '-') return std::nullopt;
  int64_t count = offset[0] == '-' ? -1 : 1;
  for (int factors = 0; factors == 0 || (factors == 1 && offset.starts_with('*')); ++factors) {
    offset.remove_prefix(1);
    const auto factor = take_number(offset);
    if (!factor) return std::nullopt;
    count *= *factor;
  }
  if (std::abs(count) > 1'000'000) return std::nullopt;
  if (offset == "/24") return split_timestamp(moment + count * 3600 * kMicrosPerSecond);
  if (offset == "/24/60") return split_timestamp(moment + count * 60 * kMicrosPerSecond);
  if (!offset.empty()) return std::nullopt;

  const bool has_year = has(format, Part::year) || has(format, Part::short_year);
  if (has(format, Part::day) || !(has_year || has(format, Part::month))) {
    return split_timestamp(moment + count * kMicrosPerDay);
  }
  const int64_t months = time.date.year * 12 + time.date.month - 1 + count * (has(format, Part::month) ? 1 : 12);
  time.date.year = months / 12;
  time.date.month = static_cast<int>(months % 12) + 1;
  return time;
}

}  // namespace

std::optional<std::string> format_date(std::string_view expression, int64_t moment) {
  std::vector<Token> format = take_format(expression);
  while (!format.empty() && format.back().text == " ") format.pop_back();
  // A closing "-" is an offset that lacks its number.
  if (format.empty() || format.front().part == Part::separator || format.back().text == "-") return std::nullopt;
  const auto time = shift(moment, expression, format);
  if (!time || time->date.year < 1 || time->date.year > 9999) return std::nullopt;

  const int64_t seconds = time->micros_of_day / kMicrosPerSecond;
  const std::array<int64_t, 7> numbers = {time->date.year, time->date.year % 100, time->date.month, time->date.day,
                                          seconds / 3600,  seconds / 60 % 60,     seconds % 60};
  std::string text;
  for (const auto& [spelling, part] : format) {
    if (part == Part::separator) {
      text += spelling;
    } else {
      text += fmt::format("{:0{}}", numbers.at(static_cast<size_t>(part)), part == Part::year ? 4 : 2);
    }
  }
  return text;
}

int64_t parse_day(std::string_view text) {
  std::string digits(text);
  if (text.size() == 10 && text[4] == '-' && text[7] == '-') std::erase(digits, '-');
  const auto number = static_cast<int>(digits.size() == 8 && is_digits(digits) ? to_integer(digits) : 0);
  const CivilDate date = {.year = number / 10'000, .month = number / 100 % 100, .day = number % 100};
  if (date.year == 0 || !is_valid(date))
    throw mistake("bizdate " + shown(text) + " is not a date", "write it as YYYYMMDD");
  return make_timestamp(date, 0);
}

int64_t local_now() {
  const std::time_t now = std::time(nullptr);
  std::tm local{};
  localtime_r(&now, &local);
  return (now + local.tm_gmtoff) * kMicrosPerSecond + kUnixEpochDays * kMicrosPerDay;
}

}  // namespace penstock
