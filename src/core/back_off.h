#pragma once

#include <algorithm>
#include <chrono>
#include <stop_token>

#include "core/sleep.h"
#include "core/watchdog.h"

namespace penstock {

// How long to wait after `failures` earlier failures: `first`, doubled each time, and never more than 30 s.
inline std::chrono::milliseconds back_off_time(size_t failures,
                                               std::chrono::milliseconds first = std::chrono::milliseconds(500)) {
  return std::min<std::chrono::milliseconds>(first * (1 << std::min<size_t>(failures, 16)), std::chrono::seconds(30));
}

// Throws if the watchdog is interrupted before the time has passed.
inline void pause_for(Watchdog& watchdog, std::chrono::milliseconds time) {
  std::stop_source stop;
  const Watchdog::Watch watch(watchdog, [&] { stop.request_stop(); });
  sleep_unless_stopped(time, stop.get_token());
  watchdog.throw_if_interrupted();
}

}  // namespace penstock
