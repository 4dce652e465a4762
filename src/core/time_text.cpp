#include "core/time_text.h"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "core/buffer.h"
#include "core/number_text.h"
#include "core/strings.h"

namespace penstock {
namespace {

constexpr int64_t kMicrosPerMinute = 60 * kMicrosPerSecond;
constexpr int64_t kMicrosPerHour = 60 * kMicrosPerMinute;
constexpr Interval kEndlessInterval = {.micros = INT64_MAX, .days = INT32_MAX, .months = INT32_MAX};
constexpr Interval kMinusEndlessInterval = {.micros = INT64_MIN, .days = INT32_MIN, .months = INT32_MIN};

char* write_two(char* out, uint64_t value) {
  out[0] = static_cast<char>('0' + value / 10);
  out[1] = static_cast<char>('0' + value % 10);
  return out + 2;
}

char* write_era_date(char* out, CivilDate date, bool before_christ) {
  if (before_christ) date.year = 1 - date.year;
  return write_civil_date(out, date);
}

char* write_infinity(char* out, int64_t value) { return store_bytes(out, value > 0 ? "infinity" : "-infinity"); }

class Scanner {
 public:
  explicit Scanner(std::string_view text) : rest_(trim(text)) {}

  [[nodiscard]] bool done() const { return rest_.empty(); }
  [[nodiscard]] size_t digits_ahead() const { return count_digits(rest_); }
  [[nodiscard]] bool clock_ahead() const { return rest_.substr(digits_ahead()).starts_with(':'); }
  void skip_spaces() { rest_ = trim(rest_); }

  bool take(std::string_view word) {
    if (!equals_ignoring_case(rest_.substr(0, word.size()), word)) return false;
    rest_.remove_prefix(word.size());
    return true;
  }
  int take_sign() {
    if (take("-")) return -1;
    return take("+") ? 1 : 0;
  }
  // Between `least` and `most` digits.
  template <typename Int>
  bool take_number(Int& value, size_t least, size_t most) {
    const size_t count = std::min(digits_ahead(), most);
    if (count < least) return false;
    value = static_cast<Int>(to_integer(rest_.substr(0, count)));
    rest_.remove_prefix(count);
    return true;
  }

  std::optional<Int128> take_clock(bool& too_fine) {
    int64_t hours = 0, minutes = 0, seconds = 0, fraction = 0;
    if (!take_number(hours, 1, 10) || !take(":") || !take_number(minutes, 2, 2)) return std::nullopt;
    if (take(":") && !take_number(seconds, 2, 2)) return std::nullopt;
    if (take(".")) {
      const size_t count = std::min<size_t>(digits_ahead(), 6);
      if (!take_number(fraction, 1, 6)) return std::nullopt;
      fraction *= static_cast<int64_t>(kPowersOfTen[6 - count]);
      for (int extra = 0; take_number(extra, 1, 1);) too_fine |= extra != 0;
    }
    if (minutes > 59 || seconds > 59) return std::nullopt;
    return Int128{hours} * kMicrosPerHour + Int128{minutes * kMicrosPerMinute + seconds * kMicrosPerSecond + fraction};
  }

  bool take_date(CivilDate& date) {
    if (digits_ahead() == 8)
      return take_number(date.year, 4, 4) && take_number(date.month, 2, 2) && take_number(date.day, 2, 2);
    const auto separator = [this] { return take("-") || take("/") || take("."); };
    return take_number(date.year, 4, 7) && separator() && take_number(date.month, 1, 2) && separator() &&
           take_number(date.day, 1, 2);
  }

  bool take_zone(int64_t& offset) {
    if (take("Z") || take("UTC")) return true;
    const int sign = take_sign();
    if (sign == 0) return true;
    for (const int64_t unit : {kMicrosPerHour, kMicrosPerMinute, kMicrosPerSecond}) {
      int64_t count = 0;
      if (!take_number(count, 2, 2)) return unit != kMicrosPerHour;
      if (count > 59) return false;
      offset += sign * count * unit;
      take(":");
    }
    return true;
  }

 private:
  std::string_view rest_;
};

}  // namespace

char* write_civil_date(char* out, CivilDate date) {
  const auto year = static_cast<uint64_t>(date.year);
  out = year < 10'000 ? write_two(write_two(out, year / 100), year % 100) : write_integer(out, date.year);
  *out++ = '-';
  out = write_two(out, date.month);
  *out++ = '-';
  return write_two(out, date.day);
}

char* write_date(char* out, int64_t date) {
  if (is_infinite(date)) return write_infinity(out, date);
  const CivilDate civil = split_date(date);
  const bool before_christ = civil.year <= 0 && !is_invalid_date(date);
  out = write_era_date(out, civil, before_christ);
  return before_christ ? store_bytes(out, " BC") : out;
}

char* write_timestamp(char* out, int64_t timestamp, std::string_view zone) {
  if (is_infinite(timestamp)) return write_infinity(out, timestamp);
  const CivilTime civil = split_timestamp(timestamp);
  const bool before_christ = civil.date.year <= 0 && !is_invalid_date(timestamp);
  out = write_era_date(out, civil.date, before_christ);
  *out++ = ' ';
  out = std::ranges::copy(zone, write_clock(out, civil.micros_of_day)).out;
  return before_christ ? store_bytes(out, " BC") : out;
}

char* write_clock(char* out, int64_t micros) {
  if (micros < 0) *out++ = '-';
  const uint64_t size = micros < 0 ? 0 - static_cast<uint64_t>(micros) : micros;
  const uint64_t seconds = size / kMicrosPerSecond;
  const uint64_t hours = seconds / 3600;
  out = hours < 100 ? write_two(out, hours) : write_integer(out, static_cast<int64_t>(hours));
  *out++ = ':';
  out = write_two(out, seconds / 60 % 60);
  *out++ = ':';
  out = write_two(out, seconds % 60);
  const uint64_t fraction = size % kMicrosPerSecond;
  if (fraction == 0) return out;
  *out++ = '.';
  out = write_two(write_two(write_two(out, fraction / 10'000), fraction / 100 % 100), fraction % 100);
  while (out[-1] == '0') --out;
  return out;
}

char* write_interval(char* out, Interval interval) {
  for (const Interval& endless : {kEndlessInterval, kMinusEndlessInterval}) {
    if (std::memcmp(&interval, &endless, sizeof interval) == 0) return write_infinity(out, interval.micros);
  }
  const char* start = out;
  bool after_negative = false;
  const auto begin_part = [&](int64_t count) {
    if (out != start) *out++ = ' ';
    if (after_negative && count > 0) *out++ = '+';
    after_negative = count < 0;
  };
  const auto write_part = [&](int64_t count, std::string_view unit) {
    if (count == 0) return;
    begin_part(count);
    out = store_bytes(write_integer(out, count), unit);
    if (count != 1) *out++ = 's';
  };
  write_part(interval.months / 12, " year");
  write_part(interval.months % 12, " mon");
  write_part(interval.days, " day");
  if (interval.micros == 0 && out != start) return out;
  begin_part(interval.micros);
  return write_clock(out, interval.micros);
}

bool read_iso(std::string_view text, CivilTime& time) {
  const size_t size = text.size();
  if (size != 10 && (size < 19 || size == 20 || size > 26)) return false;
  bool good = text[4] == '-' && text[7] == '-';
  const auto number = [&](size_t from, size_t to) {
    int value = 0;
    for (; from < to; ++from) {
      good &= static_cast<uint8_t>(text[from] - '0') <= 9;
      value = value * 10 + (text[from] & 15);
    }
    return value;
  };
  time = {.date = {.year = number(0, 4), .month = number(5, 7), .day = number(8, 10)}};
  if (size > 10) {
    const int hours = number(11, 13), minutes = number(14, 16), seconds = number(17, 19);
    good &=
        (text[10] == ' ' || text[10] == 'T') && text[13] == ':' && text[16] == ':' && (size == 19 || text[19] == '.');
    good &= hours < 24 && minutes < 60 && seconds < 60;
    time.micros_of_day = hours * kMicrosPerHour + minutes * kMicrosPerMinute + seconds * kMicrosPerSecond +
                         number(20, size) * static_cast<int64_t>(kPowersOfTen[26 - size]);
  }
  return good && time.date.month <= 12 && time.date.day <= 31;
}

std::optional<DateTimeText> DateTimeText::read(std::string_view text) {
  DateTimeText result;
  if (read_iso(text, result.time)) [[likely]]
    return result;
  result = {};
  Scanner scanner(text);
  if (!scanner.take_date(result.time.date)) {
    const auto special = read_non_finite(text);
    if (!special || std::isnan(*special)) return std::nullopt;
    result.infinity = *special > 0 ? kInfinity : kMinusInfinity;
    return result;
  }
  if (result.time.date.month > 12 || result.time.date.day > 31) return std::nullopt;
  scanner.skip_spaces();
  if (scanner.take("T") || scanner.clock_ahead()) {
    const auto clock = scanner.take_clock(result.too_fine);
    scanner.skip_spaces();
    if (!clock || *clock >= kMicrosPerDay || !scanner.take_zone(result.offset)) return std::nullopt;
    result.time.micros_of_day = static_cast<int64_t>(*clock);
    scanner.skip_spaces();
  }
  if (scanner.take("BC")) result.time.date.year = 1 - result.time.date.year;
  if (!scanner.done()) return std::nullopt;
  return result;
}

std::optional<Interval> read_interval(std::string_view text) {
  if (const auto special = read_non_finite(text); special && !std::isnan(*special)) {
    return *special > 0 ? kEndlessInterval : kMinusEndlessInterval;
  }
  Int128 months = 0, days = 0, micros = 0;
  struct Unit {
    std::string_view name;
    Int128* total;
    int64_t size;
  };
  const Unit units[] = {{"year", &months, 12},
                        {"month", &months, 1},
                        {"mon", &months, 1},
                        {"week", &days, 7},
                        {"day", &days, 1},
                        {"hour", &micros, kMicrosPerHour},
                        {"minute", &micros, kMicrosPerMinute},
                        {"second", &micros, kMicrosPerSecond}};
  Scanner scanner(text);
  do {
    const int sign = scanner.take_sign() < 0 ? -1 : 1;
    if (scanner.clock_ahead()) {
      bool too_fine = false;
      const auto clock = scanner.take_clock(too_fine);
      if (!clock || too_fine) return std::nullopt;
      micros += sign * *clock;
    } else {
      int64_t count = 0;
      if (!scanner.take_number(count, 1, 15)) return std::nullopt;
      scanner.skip_spaces();
      const auto* unit = std::ranges::find_if(units, [&](const Unit& each) { return scanner.take(each.name); });
      if (unit == std::end(units)) return std::nullopt;
      scanner.take("s");
      *unit->total += Int128{count} * sign * unit->size;
    }
    scanner.skip_spaces();
  } while (!scanner.done());
  const Interval interval = {.micros = static_cast<int64_t>(micros),
                             .days = static_cast<int32_t>(days),
                             .months = static_cast<int32_t>(months)};
  if (interval.micros != micros || interval.days != days || interval.months != months) return std::nullopt;
  return interval;
}

}  // namespace penstock
