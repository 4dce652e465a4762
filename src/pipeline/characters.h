#pragma once

#include <algorithm>
#include <string>
#include <string_view>

// Classes of characters for the small languages of a pipeline file. None depends on the locale.
namespace penstock {

constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }
constexpr bool is_letter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); }
constexpr bool is_blank(char c) { return c == ' ' || (c >= '\t' && c <= '\r'); }
constexpr bool is_ascii_word(char c) { return is_letter(c) || is_digit(c) || c == '_'; }
// Also the bytes of every character beyond ASCII.
constexpr bool is_word(char c) { return is_ascii_word(c) || static_cast<unsigned char>(c) >= 0x80; }

constexpr bool is_digits(std::string_view text) { return !text.empty() && std::ranges::all_of(text, is_digit); }

// The longest start of `text` whose characters all pass `test`.
constexpr std::string_view take_while(std::string_view text, bool (*test)(char)) {
  return {text.begin(), std::ranges::find_if_not(text, test)};
}

// The length of the quoted run that `text` starts with, in which a doubled mark is no end; npos if it never ends.
constexpr size_t quoted_length(std::string_view text, bool backslash_escapes = false) {
  for (size_t i = 1; i < text.size(); ++i) {
    const bool is_mark = text[i] == text[0];
    if (is_mark && (i + 1 == text.size() || text[i + 1] != text[0])) return i + 1;
    if (is_mark || (backslash_escapes && text[i] == '\\')) ++i;
  }
  return std::string_view::npos;
}

// What such a run holds.
constexpr std::string unquote(std::string_view quoted, bool backslash_escapes = false) {
  std::string text;
  for (size_t i = 1; i + 1 < quoted.size(); ++i) {
    const bool escaped = backslash_escapes && quoted[i] == '\\';
    if (escaped || quoted[i] == quoted.back()) ++i;
    text += escaped && quoted[i] == 'n' ? '\n' : quoted[i];
  }
  return text;
}

}  // namespace penstock
