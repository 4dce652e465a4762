#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <string>

namespace penstock {

// How many rows have left each step, or exit of a route. Safe to use from any thread, once a batch.
class StepRows {
 public:
  void add(const std::string& step, size_t rows) {
    const std::scoped_lock lock(mutex_);
    rows_[step] += static_cast<int64_t>(rows);
  }
  void clear() {
    const std::scoped_lock lock(mutex_);
    rows_.clear();
  }
  [[nodiscard]] std::map<std::string, int64_t> all() const {
    const std::scoped_lock lock(mutex_);
    return rows_;
  }

 private:
  mutable std::mutex mutex_;
  std::map<std::string, int64_t> rows_;
};

}  // namespace penstock
