#include "cli/console.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <fmt/format.h>
#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <system_error>

#include "core/error.h"

namespace penstock::cli {
namespace {

constexpr const char* kEraseLine = "\r\x1b[K";

// There is nowhere to report that standard error is gone.
void write_error(const std::string& text) { static_cast<void>(std::fwrite(text.data(), 1, text.size(), stderr)); }

}  // namespace

// A closed pipe or socket is an error for the code that writes to it.
Console::Console(bool json) : json_(json) { static_cast<void>(std::signal(SIGPIPE, SIG_IGN)); }

bool Console::output_is_terminal() { return isatty(STDOUT_FILENO) == 1; }

bool Console::has_status_line() {
  const char* terminal = std::getenv("TERM");
  return isatty(STDERR_FILENO) == 1 && (terminal == nullptr || std::string_view(terminal) != "dumb");
}

size_t Console::width() {
  winsize size{};
  ioctl(STDERR_FILENO, TIOCGWINSZ, &size);
  return size.ws_col == 0 ? 80 : size.ws_col;
}

void Console::print(std::string_view result) {
  if (std::ferror(stdout) != 0) return;  // it has been reported
  const bool written =
      std::fwrite(result.data(), 1, result.size(), stdout) == result.size() && std::fflush(stdout) == 0;
  if (!written && errno != EPIPE) {
    throw Error(ErrorKind::failed, "cannot write to standard output: " + std::generic_category().message(errno));
  }
}

void Console::say(std::string_view line) {
  // Messages quote names and values from databases, which must not steer the terminal.
  std::string text(line);
  std::ranges::replace_if(text, [](unsigned char c) { return c < ' ' && c != '\n' && c != '\t'; }, '?');
  const std::scoped_lock lock(mutex_);
  write_error((status_.empty() ? "" : kEraseLine) + text + "\n" + status_);
}

void Console::set_status(std::string line) {
  const std::scoped_lock lock(mutex_);
  if (line == status_) return;
  status_ = std::move(line);
  write_error(kEraseLine + status_);
}

std::string format_count(int64_t count) {
  std::string text = std::to_string(count);
  for (auto at = std::ssize(text) - 3; at > (count < 0 ? 1 : 0); at -= 3) text.insert(at, ",");
  return text;
}

std::string format_count(int64_t count, const std::string& noun) {
  return format_count(count) + " " + noun + (count == 1 ? "" : "s");
}

std::string format_bytes(int64_t bytes) {
  constexpr std::array kUnits = {"B", "KB", "MB", "GB", "TB"};
  auto amount = static_cast<double>(bytes);
  size_t unit = 0;
  for (; amount >= 1024 && unit + 1 < kUnits.size(); ++unit) amount /= 1024;
  return fmt::format("{:.{}f} {}", amount, unit == 0 ? 0 : 1, kUnits.at(unit));
}

std::string format_seconds(double seconds) {
  const auto whole = static_cast<int64_t>(seconds);
  if (whole >= 3600) return fmt::format("{}h {:02}m", whole / 3600, whole / 60 % 60);
  if (whole >= 60) return fmt::format("{}m {:02}s", whole / 60, whole % 60);
  return fmt::format("{:.{}f} s", seconds, whole >= 10 ? 0 : 2);
}

}  // namespace penstock::cli
