#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <unordered_map>

#include "core/buffer.h"
#include "core/types.h"

namespace penstock::mysql {

class Connection;

// Turns text in one of the server's character sets into UTF-8. Its tables are the server's own, asked for as they are
// needed, so that it gives the same characters as the server would.
class Charset {
 public:
  // Gives `count` characters in UTF-8, or else as "?" or "". Their bytes are those of the numbers from `first` on.
  using Ask = std::function<Names(uint32_t first, size_t count)>;
  Charset(const std::string& name, Ask ask);

  // One that has asked for all its characters, and that threads can therefore share. Null if they are too many.
  static std::unique_ptr<Charset> learn(const std::string& name, Connection& connection);
  static Names ask_server(Connection& connection, const std::string& name, uint32_t first, size_t count);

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
  const Page& page(uint32_t prefix);
  void add_pages(uint32_t first_prefix, size_t count);
  char* write_unicode(char* out, std::string_view text) const;

  Form form_ = Form::single;
  Ask ask_;
  std::unordered_map<uint32_t, Page> pages_;
  std::array<const Page*, 256> short_pages_{};  // those with a prefix of one byte, or none
};

}  // namespace penstock::mysql
