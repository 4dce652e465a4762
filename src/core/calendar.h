#pragma once

#include <cstdint>
#include <limits>

// Dates and timestamps count from 2000-01-01, the only epoch at which 64 bits hold all of PostgreSQL's range.
// The far ends of the number line stand for the infinities and for MySQL's dates that are in no calendar.
namespace penstock {

inline constexpr int64_t kMicrosPerSecond = 1'000'000;
inline constexpr int64_t kMicrosPerDay = 86'400 * kMicrosPerSecond;
inline constexpr int64_t kUnixEpochDays = -10'957;  // 1970-01-01
inline constexpr int64_t kInfinity = std::numeric_limits<int64_t>::max();
inline constexpr int64_t kMinusInfinity = std::numeric_limits<int64_t>::min();
inline constexpr int64_t kEarliestValid = -8'000'000'000'000'000'000;  // lower values are not real dates

struct CivilDate {
  int64_t year;  // 0 is 1 BC
  int month;
  int day;
};

// Years start in March here, which puts the leap day last; 400 years are 146,097 days.
constexpr int64_t days_from_civil(CivilDate date) {
  constexpr int64_t kEras = 20'000;  // keeps every year positive
  const int early = date.month <= 2 ? 1 : 0;
  const auto year = static_cast<uint32_t>(date.year - early + kEras * 400);
  const auto month = static_cast<uint32_t>(date.month - 3 + 12 * early);
  const uint32_t centuries = year / 100;
  const int64_t days = int64_t{year} * 365 + (year / 4 - centuries + centuries / 4 + (153 * month + 2) / 5);
  return days + date.day - 1 - kEras * 146'097 - 730'425;
}

constexpr CivilDate civil_from_days(int64_t days) {
  constexpr int64_t kEras = 20'000;
  const uint64_t quarters = 4 * static_cast<uint64_t>(days + 730'425 + kEras * 146'097) + 3;
  const uint64_t in_century = quarters % 146'097 | 3;
  const uint64_t in_year = in_century % 1461 / 4;
  const uint64_t month = (5 * in_year + 2) / 153;
  const uint64_t year = quarters / 146'097 * 100 + in_century / 1461 + (month >= 10 ? 1 : 0);
  return {.year = static_cast<int64_t>(year) - kEras * 400,
          .month = static_cast<int>(month < 10 ? month + 3 : month - 9),
          .day = static_cast<int>(in_year - (153 * month + 2) / 5 + 1)};
}

constexpr bool is_valid(CivilDate date) {
  if (date.month < 1 || date.month > 12) return false;
  // Two bits for each month, from bit 2 on, give its days past 28.
  if (date.day >= 1 && date.day <= 28 + (0x3BBEECC >> 2 * date.month & 3)) [[likely]]
    return true;
  return date.month == 2 && date.day == 29 && date.year % 4 == 0 && (date.year % 100 != 0 || date.year % 400 == 0);
}

constexpr bool is_infinite(int64_t value) { return value == kInfinity || value == kMinusInfinity; }
constexpr bool is_invalid_date(int64_t value) { return value < kEarliestValid && value != kMinusInfinity; }

// An invalid date has the same value as a date and as a timestamp at midnight.
constexpr int64_t pack_invalid_date(CivilDate date, int64_t micros_of_day = 0) {
  return kMinusInfinity + 1 + ((date.year * 13 + date.month) * 32 + date.day) * kMicrosPerDay + micros_of_day;
}
inline constexpr int64_t kZeroDate = pack_invalid_date({.year = 0, .month = 0, .day = 0});

constexpr int64_t make_date(CivilDate date) { return is_valid(date) ? days_from_civil(date) : pack_invalid_date(date); }

constexpr int64_t make_timestamp(CivilDate date, int64_t micros_of_day) {
  return is_valid(date) ? days_from_civil(date) * kMicrosPerDay + micros_of_day
                        : pack_invalid_date(date, micros_of_day);
}

struct CivilTime {
  CivilDate date;
  int64_t micros_of_day;
};

// Takes any timestamp but an infinity.
constexpr CivilTime split_timestamp(int64_t value) {
  if (is_invalid_date(value)) [[unlikely]] {
    const int64_t packed = value - kZeroDate;
    const int64_t days = packed / kMicrosPerDay;
    return {
        .date = {.year = days / 32 / 13, .month = static_cast<int>(days / 32 % 13), .day = static_cast<int>(days % 32)},
        .micros_of_day = packed % kMicrosPerDay};
  }
  const int64_t days = value / kMicrosPerDay - (value % kMicrosPerDay < 0 ? 1 : 0);
  return {.date = civil_from_days(days), .micros_of_day = value - days * kMicrosPerDay};
}

constexpr CivilDate split_date(int64_t value) {
  return is_invalid_date(value) ? split_timestamp(value).date : civil_from_days(value);
}

static_assert(days_from_civil({.year = 2000, .month = 1, .day = 1}) == 0);
static_assert(days_from_civil({.year = 1970, .month = 1, .day = 1}) == kUnixEpochDays);

}  // namespace penstock
