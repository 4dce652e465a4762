#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

// Moments here are wall-clock microseconds, as in core/calendar.h.
namespace penstock {

// Evaluates "format±n", such as "yyyy-MM-dd-7", from `moment`. Nothing if the text is not of that form.
std::optional<std::string> format_date(std::string_view expression, int64_t moment);

// The midnight that starts a day written as YYYYMMDD or YYYY-MM-DD. Throws if there is no such day.
int64_t parse_day(std::string_view text);

int64_t local_now();

}  // namespace penstock
