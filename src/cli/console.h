#pragma once

#include <cstdint>
#include <mutex>
#include <string>
#include <string_view>

namespace penstock::cli {

// Results go to standard output; everything else goes to standard error, above a status line.
class Console {
 public:
  explicit Console(bool json);

  [[nodiscard]] bool json() const { return json_; }
  [[nodiscard]] static bool output_is_terminal();
  [[nodiscard]] static bool has_status_line();
  [[nodiscard]] static size_t width();

  static void print(std::string_view result);
  // These may be called from any thread.
  void say(std::string_view line);
  void set_status(std::string line);  // empty to remove it

 private:
  bool json_;
  std::mutex mutex_;
  std::string status_;
};

std::string format_count(int64_t count);                           // 1,234,567
std::string format_count(int64_t count, const std::string& noun);  // 1 row, 2 rows
std::string format_bytes(int64_t bytes);                           // 1.2 MB
std::string format_seconds(double seconds);                        // 0.25 s, 3m 05s

}  // namespace penstock::cli
