#pragma once

#include <array>
#include <string_view>
#include <vector>

#include "connectors/streamload/body.h"

// Encoded rows are CSV without quoting, which the servers split fastest, and most are sent as they are. What that form
// cannot say is written with bytes that UTF-8 never uses, and payload.cpp respells the load that holds one.
namespace penstock::streamload {

inline constexpr char kFieldEnd = '\x01';
inline constexpr char kRowEnd = '\x02';
inline constexpr std::string_view kNull = "\\N";
inline constexpr char kLiteralFieldEnd = '\xF8';
inline constexpr char kLiteralRowEnd = '\xF9';
inline constexpr char kLiteralBackslash = '\xFA';  // of a value that reads like kNull

constexpr char literal_byte(char byte) {
  switch (byte) {
    case kLiteralFieldEnd:
      return kFieldEnd;
    case kLiteralRowEnd:
      return kRowEnd;
    case kLiteralBackslash:
      return '\\';
    default:
      return byte;
  }
}

// What some value among the rows is or holds.
struct Oddities {
  bool separator = false;
  bool beyond_csv = false;   // it reads like NULL, makes a blank line, or is an array that CSV would misread
  bool json_scalar = false;  // a JSON value that is no object, array or string
  bool json_null = false;
};

struct Rows {
  Body body;
  size_t count = 0;
  Oddities odd;

  void clear() {
    body.clear();
    count = 0;
    odd = {};
  }
};

// Removes the text up to the next `end`, and that byte, and returns the text.
inline std::string_view take_until(std::string_view& text, char end) {
  const std::string_view taken = text.substr(0, text.find(end));
  text.remove_prefix(std::min(taken.size() + 1, text.size()));
  return taken;
}

std::string literal_text(std::string_view field);

std::array<Rows, 2> halves(const Rows& rows);

// The last row of each key, which is the first `key_fields` fields, dealt out into `parts` loads or fewer.
std::vector<Rows> last_of_each_key(const Rows& rows, size_t key_fields, size_t parts);

}  // namespace penstock::streamload
