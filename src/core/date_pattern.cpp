#include "core/date_pattern.h"

#include <fmt/format.h>
#include <array>

namespace penstock {

bool append_by_pattern(std::string_view pattern, const CivilTime& time, Buffer& out) {
  constexpr std::string_view kLetters = "YymdHMSgf";
  constexpr std::array kWidths = {4, 2, 2, 2, 2, 2, 2, 3, 6};
  const int64_t seconds = time.micros_of_day / kMicrosPerSecond, micros = time.micros_of_day % kMicrosPerSecond;
  const std::array<int64_t, kLetters.size()> numbers = {time.date.year, time.date.year % 100, time.date.month,
                                                        time.date.day,  seconds / 3600,       seconds / 60 % 60,
                                                        seconds % 60,   micros / 1000,        micros};
  for (size_t at = 0; at < pattern.size(); ++at) {
    const bool is_escape = pattern[at] == '%';
    at += is_escape ? 1 : 0;
    if (!is_escape || pattern.substr(at).starts_with('%')) {
      out.push(pattern[at]);
      continue;
    }
    const bool pads = !pattern.substr(at).starts_with('-');
    at += pads ? 0 : 1;
    const size_t part = at < pattern.size() ? kLetters.find(pattern[at]) : std::string_view::npos;
    if (part == std::string_view::npos) return false;
    out.end_at(fmt::format_to(out.room(24), "{:0{}}", numbers[part], pads ? kWidths[part] : 1));
  }
  return true;
}

}  // namespace penstock
