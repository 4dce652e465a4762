#pragma once

#include <string_view>

#include "core/buffer.h"
#include "core/calendar.h"

namespace penstock {

// As strftime, with %Y %y %m %d %H %M %S, %g for milliseconds, %f for microseconds, and %-d for no padding. False
// for a pattern that holds anything else.
bool append_by_pattern(std::string_view pattern, const CivilTime& time, Buffer& out);

}  // namespace penstock
