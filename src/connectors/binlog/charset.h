#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <string>
#include <unordered_map>

#include "core/buffer.h"
#include "core/types.h"

namespace penstock::binlog {

// Turns text in one of the server's character sets into UTF-8. Its tables are the server's own, asked for as they are
// needed, so that the log gives the same characters as a SELECT.
class Charset {
 public:
  // Gives each of some characters in UTF-8, or else as "?" or "".
  using Ask = std::function<Names(const Names& characters)>;
  Charset(const std::string& name, Ask ask);

  static bool needs_no_converting(std::string_view name) { return name.starts_with("utf8") || name == "binary"; }

  // What is no character becomes a byte that is not UTF-8.
  void append(std::string_view text, Buffer& out);

 private:
  enum class Form : uint8_t { single, pair, shift_jis, euc_jp, gb18030, ucs2, utf16, utf16le, utf32 };
  struct Character {
    char bytes[4] = {'\xFF'};
    uint8_t size = 1;
  };
  using Page = std::array<Character, 256>;  // of the characters that differ only in their last byte

  [[nodiscard]] size_t size_of_first(std::string_view text) const;
  const Page& page(std::string_view prefix);
  char* write_unicode(char* out, std::string_view text) const;

  Form form_ = Form::single;
  Ask ask_;
  std::unordered_map<uint32_t, Page> pages_;
};

}  // namespace penstock::binlog
