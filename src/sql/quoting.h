#pragma once

#include <fmt/format.h>
#include <string>
#include <string_view>

// The quotes that only one product has.
namespace penstock {

// A byte as it is written between two `quote`s in an expression of Milvus.
inline std::string escape_for_milvus(char c, char quote) {
  if (static_cast<uint8_t>(c) < ' ') return fmt::format("\\{:03o}", c);
  return c == quote || c == '\\' ? std::string{'\\', c} : std::string{c};
}

// The length of Oracle's q'[...]', given from its first quote on; npos if it never ends.
inline size_t q_quote_length(std::string_view text) {
  constexpr std::string_view kOpening = "[({<", kClosing = "])}>";
  const char open = text.size() > 1 ? text[1] : '\'';
  const size_t end = text.find(std::string{kOpening.contains(open) ? kClosing[kOpening.find(open)] : open, '\''}, 2);
  return end == std::string_view::npos ? end : end + 2;
}

}  // namespace penstock
