#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace penstock {

std::string lower(std::string_view text);  // ASCII letters only
bool equals_ignoring_case(std::string_view a, std::string_view b);
bool is_listed(std::string_view word, std::string_view list);  // of words between spaces, ignoring case
std::string_view trim(std::string_view text);
std::vector<std::string_view> split(std::string_view text, char separator);
std::string join(const std::vector<std::string>& parts, std::string_view separator = ", ");
// Wraps `text` in `mark`, doubling each `mark` inside.
std::string enclose(std::string_view text, char mark);
inline size_t count_digits(std::string_view text) {  // at its start
  size_t count = 0;
  while (count < text.size() && text[count] >= '0' && text[count] <= '9') ++count;
  return count;
}
// Removes the digits that `text` starts with, and returns them.
inline std::string_view take_digits(std::string_view& text) {
  const std::string_view digits = text.substr(0, count_digits(text));
  text.remove_prefix(digits.size());
  return digits;
}
int64_t to_integer(std::string_view text);  // 0 if it is not one

std::string to_hex(std::string_view bytes);
std::optional<std::string> from_hex(std::string_view hex);
// 16 hexadecimal digits that stay the same in every release: they name stored data.
std::string digest(std::string_view text);

uint64_t hash_bytes(std::string_view bytes);  // as stable as digest()

constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";  // in UTF-8
bool is_utf8(std::string_view bytes);
size_t count_characters(std::string_view utf8);
std::string_view first_characters(std::string_view utf8, size_t count);

std::string printable(std::string_view text);  // with control characters spelled \xNN

// The candidate that `name` is most likely a misspelling of, if any is close.
std::optional<std::string> nearest(std::string_view name, const std::vector<std::string>& candidates);

// Applies `convert` to each item and joins the results.
template <typename Items, typename Convert>
std::string join_each(const Items& items, std::string_view separator, Convert convert) {
  std::string text;
  bool first = true;
  for (const auto& item : items) {
    if (!first) text += separator;
    text += convert(item);
    first = false;
  }
  return text;
}

}  // namespace penstock
