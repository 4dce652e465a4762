#pragma once

#include <bitset>
#include <chrono>
#include <cstdint>
#include <string>

namespace penstock::server {

// A five-field cron expression in a time zone. Times are milliseconds since 1970.
//
// A time of day that a change of the clocks skips comes when the change does, and one that it repeats comes the first
// time. An expression that names every hour just follows real time.
class Cron {
 public:
  Cron(const std::string& expression, const std::string& time_zone);  // refuses what it cannot read

  [[nodiscard]] int64_t next_after(int64_t time) const;

 private:
  [[nodiscard]] std::chrono::local_seconds next_match(std::chrono::local_seconds after) const;
  [[nodiscard]] bool matches(std::chrono::local_days day) const;

  using Field = std::bitset<64>;
  Field minutes_, hours_, days_, months_, weekdays_;
  bool last_day_ = false, either_day_ = false;
  const std::chrono::time_zone* zone_;
};

int64_t utc_offset(const std::string& time_zone, int64_t time);  // in milliseconds

// A "wall clock" is a local time, counted as if it were UTC.
std::string bizdate_of(int64_t wall_clock);         // the day before, as YYYYMMDD
int64_t wall_clock_of(const std::string& bizdate);  // the midnight that ends it
int64_t local_wall_clock(int64_t time);             // in the server's own zone
std::string local_text(const std::string& time_zone, int64_t time);

}  // namespace penstock::server
