#include "cli/progress_bar.h"
#include "core/sleep.h"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <deque>

namespace penstock::cli {
namespace {

using Clock = std::chrono::steady_clock;

constexpr auto kRedraw = std::chrono::milliseconds(200);
constexpr size_t kRateSamples = 50;
constexpr size_t kBarWidth = 20;

struct Sample {
  Clock::time_point time;
  int64_t rows;
};

std::string status_line(int64_t rows, int64_t expected, double rate) {
  std::string line = format_count(rows, "row") + "  " + format_count(std::llround(rate)) + " rows/s";
  if (expected <= rows) return line;  // the server's estimate is missing, or was too low
  const auto filled = static_cast<size_t>(rows) * kBarWidth / static_cast<size_t>(expected);
  line = "[" + std::string(filled, '#') + std::string(kBarWidth - filled, '-') + "] " +
         std::to_string(rows * 100 / expected) + "%  " + line;
  return rate > 0 ? line + "  " + format_seconds(static_cast<double>(expected - rows) / rate) + " left" : line;
}

std::string stream_line(int64_t changes, int64_t lag_ms, double rate) {
  return format_count(changes, "change") + "  " + format_count(std::llround(rate)) + " changes/s  lag " +
         format_seconds(static_cast<double>(lag_ms) / 1000);
}

}  // namespace

std::jthread show_progress(Console& console, const Progress& progress) {
  if (!Console::has_status_line()) return {};
  return std::jthread([&console, &progress](const std::stop_token& stop) {
    std::deque<Sample> recent = {{.time = Clock::now(), .rows = 0}};
    while (sleep_unless_stopped(kRedraw, stop)) {
      const Sample now = {.time = Clock::now(), .rows = std::max<int64_t>(progress.rows_written, 0)};
      const std::chrono::duration<double> span = now.time - recent.front().time;
      const double rate = std::max(0.0, static_cast<double>(now.rows - recent.front().rows) / span.count());
      const std::string line = progress.lag_ms < 0 ? status_line(now.rows, progress.rows_expected, rate)
                                                   : stream_line(now.rows, progress.lag_ms, rate);
      console.set_status(line.substr(0, Console::width() - 1));
      if (now.rows < recent.back().rows) recent.clear();  // a retry has started over
      if (recent.size() == kRateSamples) recent.pop_front();
      recent.push_back(now);
    }
    console.set_status("");
  });
}

}  // namespace penstock::cli
