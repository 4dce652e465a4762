#include "pipeline/mistakes.h"

#include <algorithm>
#include <utility>

#include "core/strings.h"

namespace penstock {

Error mistake(std::string message, const std::string& hint) {
  return Error(ErrorKind::invalid, std::move(message)).hint(hint);
}

Error unknown(std::string_view what, std::string_view name, const Names& known) {
  return mistake("unknown " + std::string(what) + " " + shown(name), suggest(name, known));
}

std::string suggest(std::string_view name, const Names& known) {
  constexpr size_t kLongestList = 20;
  if (const auto guess = nearest(name, known)) return "did you mean " + shown(*guess) + "?";
  if (known.empty() || known.size() > kLongestList) return {};
  return "choose from: " + join_each(known, ", ", without_passwords);
}

std::string shown(std::string_view text) {
  constexpr size_t kLongest = 160;
  const std::string safe = without_passwords(text);
  std::string start(first_characters(safe, kLongest));
  std::ranges::replace_if(start, [](unsigned char c) { return c < ' '; }, ' ');
  return "'" + start + (start.size() < safe.size() ? "...'" : "'");
}

std::string without_passwords(std::string_view text) {
  std::string safe(text);
  for (const std::string_view option : {"password=", "pwd="}) {
    const size_t at = lower(safe).find(option);
    if (at != std::string::npos) safe.replace(at + option.size(), std::string::npos, "***");
  }
  const size_t end = safe.rfind('@');
  size_t colon = safe.find(':', safe.starts_with("jdbc:") ? 5 : 0);
  if (colon == safe.find("://") && colon < end) colon = safe.find(':', colon + 1);
  if (end != std::string::npos && colon < end) safe.replace(colon + 1, end - colon - 1, "***");
  return safe;
}

}  // namespace penstock
