#include "core/escape.h"

#include <cstdint>

namespace penstock {
namespace {

// Whether any of eight bytes is a backslash or is below 14, as the three control characters are.
bool may_need_escape(uint64_t word) {
  constexpr uint64_t kOnes = 0x0101010101010101;
  const uint64_t backslashes = word ^ (kOnes * '\\');
  return ((((word - kOnes * 14) & ~word) | ((backslashes - kOnes) & ~backslashes)) & (kOnes << 7)) != 0;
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

}  // namespace

void append_tab_escaped(std::string_view value, Buffer& out) {
  char* next = out.room(2 * value.size());
  size_t at = 0;
  for (; at + 8 <= value.size(); at += 8) {
    if (const auto word = load<uint64_t>(&value[at]); !may_need_escape(word)) {
      next = store(next, word);
    } else {
      for (size_t i = at; i < at + 8; ++i) next = escape_byte(next, value[i]);
    }
  }
  for (; at < value.size(); ++at) next = escape_byte(next, value[at]);
  out.end_at(next);
}

void append_json_string(std::string_view utf8, Buffer& out) {
  out.push('"');
  for (const char c : utf8) {
    if (static_cast<uint8_t>(c) < ' ' && c != '\t' && c != '\n' && c != '\r') {
      out.append("\\u00");
      append_hex({&c, 1}, out);
    } else if (c == '"') {
      out.append("\\\"");
    } else {
      out.end_at(escape_byte(out.room(2), c));
    }
  }
  out.push('"');
}

void append_hex(std::string_view bytes, Buffer& out) {
  constexpr std::string_view kDigits = "0123456789abcdef";
  char* next = out.room(2 * bytes.size());
  for (const char byte : bytes) {
    *next++ = kDigits[static_cast<uint8_t>(byte) >> 4];
    *next++ = kDigits[byte & 15];
  }
  out.end_at(next);
}

}  // namespace penstock
