#include "core/escape.h"

#include <cstdint>

namespace penstock {
namespace {

constexpr uint64_t kOnes = 0x0101010101010101;

// Of eight bytes.
bool has_byte_below(uint64_t word, uint8_t limit) { return ((word - kOnes * limit) & ~word & kOnes << 7) != 0; }
bool has_byte(uint64_t word, char byte) { return has_byte_below(word ^ kOnes * byte, 1); }

// Copies eight bytes at a time, unless one of them `may_need` escaping.
char* copy_escaped(char* out, std::string_view value, auto may_need, auto escape) {
  size_t at = 0;
  for (; at + 8 <= value.size(); at += 8) {
    if (const auto word = load<uint64_t>(&value[at]); !may_need(word)) {
      out = store(out, word);
    } else {
      for (size_t i = at; i < at + 8; ++i) out = escape(out, value[i]);
    }
  }
  for (; at < value.size(); ++at) out = escape(out, value[at]);
  return out;
}

char* write_hex(char* out, char byte) {
  constexpr std::string_view kDigits = "0123456789abcdef";
  return store(store(out, kDigits[static_cast<uint8_t>(byte) >> 4]), kDigits[byte & 15]);
}

char* escape_byte(char* out, char byte) {
  char letter = '\\';
  switch (byte) {
    case '\t':
      letter = 't';
      break;
    case '\n':
      letter = 'n';
      break;
    case '\r':
      letter = 'r';
      break;
    case '\\':
      break;
    default:
      return store(out, byte);
  }
  return store(store(out, '\\'), letter);
}

char* escape_json_byte(char* out, char byte) {
  if (byte == '"') return store_bytes(out, "\\\"");
  if (static_cast<uint8_t>(byte) >= ' ' || byte == '\t' || byte == '\n' || byte == '\r') return escape_byte(out, byte);
  return write_hex(store_bytes(out, "\\u00"), byte);
}

}  // namespace

void append_tab_escaped(std::string_view value, Buffer& out) {
  const auto may_need = [](uint64_t word) { return has_byte_below(word, '\r' + 1) || has_byte(word, '\\'); };
  out.end_at(copy_escaped(out.room(2 * value.size()), value, may_need,
                          [](char* next, char byte) { return escape_byte(next, byte); }));
}

void append_json_string(std::string_view utf8, Buffer& out) {
  constexpr size_t kPiece = 4096, kLongestEscape = 6;
  const auto may_need = [](uint64_t word) {
    return has_byte_below(word, ' ') || has_byte(word, '\\') || has_byte(word, '"');
  };
  out.push('"');
  for (size_t at = 0; at < utf8.size(); at += kPiece) {
    const std::string_view piece = utf8.substr(at, kPiece);
    out.end_at(copy_escaped(out.room(kLongestEscape * piece.size()), piece, may_need,
                            [](char* next, char byte) { return escape_json_byte(next, byte); }));
  }
  out.push('"');
}

void append_hex(std::string_view bytes, Buffer& out) {
  char* next = out.room(2 * bytes.size());
  for (const char byte : bytes) next = write_hex(next, byte);
  out.end_at(next);
}

}  // namespace penstock
