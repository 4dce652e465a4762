#pragma once

#include "core/back_off.h"

namespace penstock::streamload {

// Asks less and less often. False if the time runs out first.
template <typename Condition>
bool poll_until(Watchdog& watchdog, std::chrono::milliseconds time, const Condition& is_so) {
  const auto deadline = Watchdog::Clock::now() + time;
  for (size_t polls = 0; !is_so(); ++polls) {
    if (Watchdog::Clock::now() > deadline) return false;
    pause_for(watchdog, back_off_time(std::min<size_t>(polls, 5), std::chrono::milliseconds(50)));
  }
  return true;
}

}  // namespace penstock::streamload
