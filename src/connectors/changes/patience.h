#pragma once

#include <algorithm>
#include <chrono>
#include <thread>

#include "core/error.h"
#include "core/watchdog.h"

namespace penstock::changes {

using Clock = Watchdog::Clock;

// How long a process that has just been killed may take to lose its hold on a stream.
inline constexpr std::chrono::seconds kLockPatience{2};

inline Error already_running(const std::string& holder) {
  return Error(ErrorKind::failed, "this stream is already running")
      .hint("stop the other process first. If it has gone, end its session in the source with " + holder);
}

inline Error silent_link() {
  return Error(ErrorKind::transient, "timed out: the change log was silent for longer than the timeout")
      .hint("check the network, or raise settings.timeout");
}

// How often a server is made to show that the link is alive.
inline std::chrono::milliseconds heartbeat_period(const Watchdog& watchdog) {
  return std::clamp(watchdog.timeout() / 4, std::chrono::milliseconds(10), std::chrono::milliseconds(1000));
}

// Asks at growing intervals. False if the time passes first.
template <typename Condition>
bool wait_until(std::chrono::milliseconds time, Condition holds) {
  const auto deadline = Clock::now() + time;
  for (int pause = 1; !holds(); pause = std::min(pause + 1, 100)) {
    if (Clock::now() >= deadline) return false;
    std::this_thread::sleep_for(std::chrono::milliseconds(pause));
  }
  return true;
}

}  // namespace penstock::changes
