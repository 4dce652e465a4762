#include "transforms/throttle.h"

#include <algorithm>
#include <thread>

#include "transforms/row_step.h"

namespace penstock::transforms {
namespace {

using namespace std::chrono_literals;

constexpr size_t kBatchesPerSecond = 10, kLargestBatch = 32768;
constexpr auto kCredit = 250ms;  // time spent in other steps counts towards the wait, up to this much

class Wait : public RowOperator {
 public:
  explicit Wait(Throttle* throttle) : throttle_(throttle) {}
  void apply(Batch& batch) override { throttle_->wait_for(batch); }

 private:
  Throttle* throttle_;
};

double seconds_for(size_t amount, size_t per_second) {
  return per_second == 0 ? 0 : static_cast<double>(amount) / static_cast<double>(per_second);
}

}  // namespace

RowStep Throttle::step_for(const Table& input) { return row_step<Wait>(input, this); }

size_t Throttle::batch_rows(const Table& input) const {
  const size_t row_bytes = std::max<size_t>(16 * input.fields.size(), input.bytes / std::max<int64_t>(input.rows, 1));
  const double row_seconds =
      std::max(seconds_for(1, options_.rows_per_second), seconds_for(row_bytes, options_.bytes_per_second));
  return std::clamp<size_t>(static_cast<size_t>(1 / row_seconds) / kBatchesPerSecond, 1, kLargestBatch);
}

void Throttle::wait_for(const Batch& batch) {
  const std::chrono::duration<double> cost(
      std::max(seconds_for(batch.rows, options_.rows_per_second),
               seconds_for(batch.bytes(0, batch.rows), options_.bytes_per_second)));
  Clock::time_point turn = Clock::now();
  {
    const std::scoped_lock lock(mutex_);
    if (paid_until_) turn = std::max(*paid_until_, turn - kCredit);
    turn += std::chrono::ceil<Clock::duration>(cost);
    paid_until_ = turn;
  }
  while (Clock::now() < turn) {
    watchdog_.throw_if_interrupted();
    std::this_thread::sleep_until(std::min(turn, Clock::now() + 50ms));
  }
}

}  // namespace penstock::transforms
