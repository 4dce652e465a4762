#include "core/time_zone.h"

#include <fmt/format.h>
#include <cstdlib>
#include <stdexcept>

#include "core/calendar.h"
#include "core/error.h"
#include "core/strings.h"

namespace penstock {
namespace {

using namespace std::chrono;

std::optional<seconds> fixed_offset(std::string_view name) {
  if (name.starts_with("GMT") || name.starts_with("UTC")) name.remove_prefix(3);
  if (name.empty()) return 0s;
  const int sign = name[0] == '-' ? -1 : 1;
  if (name[0] != '+' && name[0] != '-') return std::nullopt;
  name.remove_prefix(1);
  const std::string_view whole = take_digits(name);
  const bool has_minutes = name.size() == 3 && name[0] == ':' && count_digits(name.substr(1)) == 2;
  if (whole.empty() || whole.size() > 2 || to_integer(whole) > 18 || (!name.empty() && !has_minutes))
    return std::nullopt;
  return sign * (hours(to_integer(whole)) + minutes(has_minutes ? to_integer(name.substr(1)) : 0));
}

// Beyond this are the infinities, the dates that are in no calendar, and the end of the library's own.
constexpr int64_t kFarthest = kMicrosPerDay * 365 * 20'000;

bool is_in_range(int64_t micros) { return micros > -kFarthest && micros < kFarthest; }

seconds since_1970(int64_t micros) { return floor<seconds>(microseconds(micros)) - days(kUnixEpochDays); }

}  // namespace

TimeZone::TimeZone(const std::string& name) {
  const char* variable = std::getenv("TZ");
  const std::string meant = name == kLocalZone && variable != nullptr ? variable : name;
  if (const std::optional<seconds> offset = fixed_offset(meant)) {
    // The C library counts west of Greenwich.
    period_.offset = name == kLocalZone ? -*offset : *offset;
    return;
  }
  try {
    zone_ = meant == kLocalZone ? current_zone() : locate_zone(meant);
  } catch (const std::runtime_error&) {
    throw Error(ErrorKind::invalid, "unknown time zone '" + printable(meant) + "'")
        .hint("write it as Asia/Shanghai or +08:00");
  }
  period_ = {};
}

std::string TimeZone::name() const {
  if (zone_ != nullptr) return std::string(zone_->name());
  const int64_t east = duration_cast<minutes>(period_.offset).count();
  return fmt::format("{}{:02}:{:02}", east < 0 ? '-' : '+', std::abs(east) / 60, std::abs(east) % 60);
}

int64_t TimeZone::wall_time(int64_t instant) {
  if (!is_in_range(instant)) return instant;
  const sys_seconds moment(since_1970(instant));
  if (moment < period_.begin || moment >= period_.end) period_ = zone_->get_info(moment);
  return instant + period_.offset.count() * kMicrosPerSecond;
}

std::optional<int64_t> TimeZone::instant(int64_t wall_time) {
  if (!is_in_range(wall_time)) return wall_time;
  const seconds time = since_1970(wall_time);
  if (sys_seconds(time - days(2)) < period_.begin || sys_seconds(time + days(2)) >= period_.end) {
    const local_info found = zone_->get_info(local_seconds(time));
    if (found.result != local_info::unique) return std::nullopt;
    period_ = found.first;
  }
  return wall_time - period_.offset.count() * kMicrosPerSecond;
}

}  // namespace penstock
