#pragma once

#include <optional>
#include <string_view>

#include "core/calendar.h"
#include "core/types.h"

namespace penstock {

// Each of these writes at most this many bytes, and returns the end. Zeros that end a fraction are left out.
inline constexpr size_t kMaxTimeText = 96;
char* write_civil_date(char* out, CivilDate date);  // for years from 0 on
char* write_date(char* out, int64_t date);
char* write_timestamp(char* out, int64_t timestamp, std::string_view zone = {});
char* write_clock(char* out, int64_t micros);  // [-]HH:MM:SS[.ffffff], with as many hours as it takes
char* write_interval(char* out, Interval interval);

// Exactly "YYYY-MM-DD", with or without " hh:mm:ss[.ffffff]". The date need not be in the calendar.
bool read_iso(std::string_view text, CivilTime& time);

// A date with an optional time and zone, year first. The date need not be in the calendar.
struct DateTimeText {
  CivilTime time{};
  int64_t offset = 0;     // microseconds east of UTC
  int64_t infinity = 0;   // kInfinity, kMinusInfinity or 0
  bool too_fine = false;  // it has digits below a microsecond

  static std::optional<DateTimeText> read(std::string_view text);
};

// "1 year 2 mons -3 days +04:05:06.7", any part of it, or a bare clock. Nothing if it is finer than a microsecond.
std::optional<Interval> read_interval(std::string_view text);

}  // namespace penstock
