#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>

namespace penstock {

inline constexpr const char* kLocalZone = "local";

// Between instants and the wall clock of a zone, in the microseconds of calendar.h. For one thread at a time.
class TimeZone {
 public:
  // Asia/Shanghai, +08:00, GMT+8 (also east of Greenwich) or kLocalZone. Throws for any other name.
  explicit TimeZone(const std::string& name);

  [[nodiscard]] std::string name() const;  // that means the same on any machine
  int64_t wall_time(int64_t instant);
  // Nothing for a time that the clocks skip, or show twice.
  std::optional<int64_t> instant(int64_t wall_time);

 private:
  const std::chrono::time_zone* zone_ = nullptr;
  std::chrono::sys_info period_{.begin = std::chrono::sys_seconds::min(), .end = std::chrono::sys_seconds::max()};
};

}  // namespace penstock
