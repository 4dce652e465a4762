#pragma once

#include <chrono>
#include <mutex>

#include "transforms/steps.h"

namespace penstock::transforms {

// One rate, shared by every thread and every table that passes through a throttle step.
class Throttle {
 public:
  Throttle(const ThrottleStep& options, const Watchdog& watchdog) : options_(options), watchdog_(watchdog) {}

  RowStep step_for(const Table& input);
  // Batches should be no larger than this, or the rows would pass in bursts.
  [[nodiscard]] size_t batch_rows(const Table& input) const;
  void wait_for(const Batch& batch);

 private:
  using Clock = std::chrono::steady_clock;

  ThrottleStep options_;
  const Watchdog& watchdog_;
  std::mutex mutex_;
  std::optional<Clock::time_point> paid_until_;
};

}  // namespace penstock::transforms
