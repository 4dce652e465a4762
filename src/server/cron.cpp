#include "server/cron.h"

#include <fmt/chrono.h>
#include <algorithm>
#include <map>
#include <ranges>
#include <sstream>

#include "core/calendar.h"
#include "core/strings.h"
#include "pipeline/characters.h"
#include "pipeline/date_format.h"
#include "pipeline/mistakes.h"
#include "server/platform.h"

namespace penstock::server {
namespace {

using namespace std::chrono;

constexpr days kLongestWait{366 * 40};  // 29 February on a given day of the week

struct Range {
  const char* name;
  int low, high;
  std::string_view words;  // three letters for each value
};

int read_number(std::string_view text, const Range& range) {
  const size_t word = text.size() == 3 ? range.words.find(lower(text)) : std::string_view::npos;
  if (word != std::string_view::npos && word % 3 == 0) return range.low + static_cast<int>(word / 3);
  if (is_digits(text) && text.size() <= 2 && to_integer(text) >= range.low && to_integer(text) <= range.high)
    return static_cast<int>(to_integer(text));
  throw invalid("cron", fmt::format("the {} is from {} to {}, not {}", range.name, range.low, range.high, shown(text)));
}

std::bitset<64> read_field(std::string_view field, const Range& range) {
  std::bitset<64> values;
  for (const std::string_view item : split(field, ',')) {
    const std::string_view span = item.substr(0, item.find('/')), first = span.substr(0, span.find('-'));
    const bool has_step = item.contains('/'), is_all = span == "*" || span == "?";
    const int step = has_step ? read_number(item.substr(span.size() + 1), {"step", 1, range.high}) : 1;
    const int low = is_all ? range.low : read_number(first, range);
    int high = is_all || has_step ? range.high : low;
    if (span.contains('-')) high = read_number(span.substr(first.size() + 1), range);
    if (high == 0 && low > 0 && range.high == 7) high = 7;  // fri-sun
    if (high < low) throw invalid("cron", "the range " + shown(span) + " runs backwards");
    for (int value = low; value <= high; value += step) values.set(value);
  }
  return values;
}

Names fields_of(const std::string& expression) {
  static const std::map<std::string, std::string> kShorthands = {{"@hourly", "0 * * * *"},
                                                                 {"@daily", "0 0 * * *"},
                                                                 {"@weekly", "0 0 * * 0"},
                                                                 {"@monthly", "0 0 1 * *"},
                                                                 {"@yearly", "0 0 1 1 *"}};
  const auto shorthand = kShorthands.find(lower(trim(expression)));
  std::istringstream words(shorthand == kShorthands.end() ? expression : shorthand->second);
  Names fields = std::views::istream<std::string>(words) | std::ranges::to<Names>();
  if (fields.size() != 5) {
    throw invalid("cron", fmt::format("a cron expression has five fields, not {}", fields.size()))
        .with("hint", "minute, hour, day, month and day of the week, as in 30 2 * * mon-fri; leave out any seconds");
  }
  return fields;
}

const time_zone* find_zone(const std::string& name) {
  try {
    return locate_zone(name);
  } catch (const std::runtime_error&) {
    throw invalid("time_zone", "unknown time zone " + shown(name)).with("hint", "write it as Asia/Shanghai or UTC");
  }
}

sys_seconds instant(int64_t time) { return floor<seconds>(sys_time<milliseconds>(milliseconds(time))); }
int64_t count_of(sys_seconds time) { return milliseconds(time.time_since_epoch()).count(); }

}  // namespace

Cron::Cron(const std::string& expression, const std::string& time_zone) : zone_(find_zone(time_zone)) {
  const Names fields = fields_of(expression);
  minutes_ = read_field(fields[0], {"minute", 0, 59});
  hours_ = read_field(fields[1], {"hour", 0, 23});
  last_day_ = lower(fields[2]) == "l";
  if (!last_day_) days_ = read_field(fields[2], {"day", 1, 31});
  months_ = read_field(fields[3], {"month", 1, 12, "janfebmaraprmayjunjulaugsepoctnovdec"});
  weekdays_ = read_field(fields[4], {"day of the week", 0, 7, "sunmontuewedthufrisat"});
  if (weekdays_[7]) weekdays_.set(0);
  either_day_ = fields[2].find_first_of("*?") != 0 && fields[4].find_first_of("*?") != 0;
}

bool Cron::matches(local_days day) const {
  const year_month_day date(day);
  const bool by_date = last_day_ ? year_month_day(day + days(1)).day() == 1d : days_[unsigned{date.day()}];
  const bool by_weekday = weekdays_[weekday(day).c_encoding()];
  return months_[unsigned{date.month()}] && (either_day_ ? by_date || by_weekday : by_date && by_weekday);
}

local_seconds Cron::next_match(local_seconds after) const {
  for (auto time = floor<minutes>(after) + 1min; time < after + kLongestWait;) {
    const local_days day = floor<days>(time);
    const auto minute = static_cast<size_t>((time - day).count());
    if (!matches(day)) {
      time = day + days(1);
    } else if (hours_[minute / 60] && minutes_[minute % 60]) {
      return time;
    } else {
      time += 1min;
    }
  }
  throw invalid("cron", "that day never comes");
}

int64_t Cron::next_after(int64_t time) const {
  const bool follows_real_time = hours_.count() == 24;
  sys_seconds after = instant(time);
  for (sys_info period = zone_->get_info(after);;) {
    const local_seconds match = next_match(local_seconds(after.time_since_epoch() + period.offset));
    const sys_seconds candidate(match.time_since_epoch() - period.offset);
    if (candidate < period.end) {
      if (follows_real_time || zone_->to_sys(match, choose::earliest) == candidate) return count_of(candidate);
      after = candidate;
      continue;
    }
    const sys_info next = zone_->get_info(period.end);
    const bool is_skipped = candidate < period.end + (next.offset - period.offset);
    if (is_skipped && !follows_real_time) return count_of(period.end);
    after = period.end - 1s;
    period = next;
  }
}

int64_t utc_offset(const std::string& time_zone, int64_t time) {
  return milliseconds(find_zone(time_zone)->get_info(instant(time)).offset).count();
}

std::string bizdate_of(int64_t wall_clock) { return fmt::format("{:%Y%m%d}", instant(wall_clock - kDay)); }

int64_t wall_clock_of(const std::string& bizdate) {
  return (parse_day(bizdate) / kMicrosPerDay - kUnixEpochDays + 1) * kDay;
}

int64_t local_wall_clock(int64_t time) {
  const std::time_t whole = time / kSecond;
  std::tm local{};
  localtime_r(&whole, &local);
  return time + local.tm_gmtoff * kSecond;
}

std::string local_text(const std::string& time_zone, int64_t time) {
  const int64_t offset = utc_offset(time_zone, time), ahead = std::abs(offset) / kSecond / 60;
  return fmt::format("{:%Y-%m-%d %H:%M} {}{:02}:{:02}", instant(time + offset), offset < 0 ? '-' : '+', ahead / 60,
                     ahead % 60);
}

}  // namespace penstock::server
