#include "connectors/binlog/json_binary.h"

#include <mysql.h>
#include <openssl/evp.h>

#include <fmt/format.h>
#include <algorithm>
#include <bit>
#include <charconv>
#include <cmath>

#include "connectors/binlog/event.h"
#include "connectors/binlog/packed_numbers.h"
#include "core/strings.h"

namespace penstock::binlog {
namespace {

enum JsonType : uint8_t { literal = 4, int16, uint16, int32, uint32, int64, uint64, float64, string, opaque = 15 };

template <typename... Arguments>
void append_formatted(Buffer& out, fmt::format_string<Arguments...> format, Arguments&&... arguments) {
  constexpr size_t kLongest = 80;
  out.end_at(fmt::format_to(out.room(kLongest), format, std::forward<Arguments>(arguments)...));
}

std::string_view take_string(Cursor& in) {
  uint64_t size = 0;
  for (int shift = 0; shift < 35; shift += 7) {
    const uint8_t byte = in.byte();
    size |= uint64_t{byte & 0x7FU} << shift;
    if (byte < 0x80) return in.take(size);
  }
  malformed();
}

// The shortest digits that read back the same, with an exponent only past fifteen zeros.
void append_double(double value, Buffer& out) {
  if (!std::isfinite(value)) malformed();
  char text[kMaxNumberText];
  const Numeral numeral =
      *Numeral::read({text, std::to_chars(text, std::end(text), value, std::chars_format::scientific).ptr});
  if (numeral.negative) out.push('-');
  const int exponent = numeral.exponent;
  const auto decimals = std::ssize(numeral.fraction);
  if (exponent < -15 || (exponent >= 15 && decimals <= exponent))
    return append_formatted(out, "{}{}{}e{}", numeral.whole, decimals > 0 ? "." : "", numeral.fraction, exponent);
  for (int64_t power = std::max(exponent, 0); power >= std::min<int64_t>(exponent - decimals, -1); --power) {
    if (power == -1) out.push('.');
    out.push(static_cast<char>('0' + numeral.digit(power)));
  }
}

void append_time(uint8_t type, uint64_t packed, Buffer& out) {
  const bool negative = static_cast<int64_t>(packed) < 0;
  if (negative) packed = -packed;
  const uint64_t bits = packed >> 24;
  out.append(negative ? "\"-" : "\"");
  if (type != MYSQL_TYPE_TIME) {
    const CivilDate date = unpack_date_time(bits, 0).date;
    append_formatted(out, "{:04}-{:02}-{:02}{}", date.year, date.month, date.day, type == MYSQL_TYPE_DATE ? "" : " ");
  }
  if (type != MYSQL_TYPE_DATE) {
    append_formatted(out, "{:02}:{:02}:{:02}.{:06}", bits >> 12 & (type == MYSQL_TYPE_TIME ? 0x3FF : 31),
                     bits >> 6 & 63, bits & 63, packed & 0xFFFFFF);
  }
  out.push('"');
}

void append_base64(std::string_view bytes, Buffer& out) {
  constexpr size_t kLineBytes = 57;
  for (size_t at = 0; at < bytes.size(); at += kLineBytes) {
    if (at > 0) out.append("\\n");
    const std::string_view line = bytes.substr(at, kLineBytes);
    char* next = out.room(2 * kLineBytes);
    out.end_at(next + EVP_EncodeBlock(reinterpret_cast<uint8_t*>(next), reinterpret_cast<const uint8_t*>(line.data()),
                                      static_cast<int>(line.size())));
  }
}

// A value of an SQL type that JSON does not have.
void append_opaque(Cursor in, Buffer& out) {
  const uint8_t type = in.byte();
  Cursor value(take_string(in));
  switch (type) {
    case MYSQL_TYPE_NEWDECIMAL: {
      const int precision = value.byte();
      const DecimalFormat format(precision, value.byte());
      return format.append_text(value.take(format.size()).data(), out);
    }
    case MYSQL_TYPE_DATE:
    case MYSQL_TYPE_TIME:
    case MYSQL_TYPE_DATETIME:
    case MYSQL_TYPE_TIMESTAMP:
      return append_time(type, value.little(8), out);
    case MYSQL_TYPE_VAR_STRING:
      return append_json_string(value.rest(), out);
    default:
      append_formatted(out, "\"base64:type{}:", type);
      append_base64(value.rest(), out);
      out.push('"');
  }
}

void append_scalar(JsonValue value, Buffer& out) {
  constexpr std::string_view kLiterals[] = {"null", "true", "false"};
  Cursor in(value.data);
  switch (value.type) {
    case literal: {
      const uint8_t which = in.byte();
      if (which >= std::size(kLiterals)) malformed();
      return out.append(kLiterals[which]);
    }
    case int16:
      return out.end_at(write_integer(out.room(kMaxNumberText), static_cast<int16_t>(in.little(2))));
    case int32:
      return out.end_at(write_integer(out.room(kMaxNumberText), static_cast<int32_t>(in.little(4))));
    case int64:
      return out.end_at(write_integer(out.room(kMaxNumberText), static_cast<int64_t>(in.little(8))));
    case uint16:
    case uint32:
    case uint64:
      return append_formatted(out, "{}", in.little(size_t{2} << (value.type - uint16) / 2));
    case float64:
      return append_double(std::bit_cast<double>(in.little(8)), out);
    case string:
      return append_json_string(take_string(in), out);
    case opaque:
      return append_opaque(in, out);
    default:
      malformed();
  }
}

void append_value(JsonValue value, int depth, size_t limit, Buffer& out) {
  if (depth > kDeepestJson || out.size() > limit) malformed();
  if (!value.is_object() && !value.is_array()) return append_scalar(value, out);
  const JsonContainer container(value);
  out.push(value.is_object() ? '{' : '[');
  for (size_t i = 0; i < container.size(); ++i) {
    if (i > 0) out.append(", ");
    if (value.is_object()) {
      append_json_string(container.key(i), out);
      out.append(": ");
    }
    append_value(container.at(i), depth + 1, limit, out);
  }
  out.push(value.is_object() ? '}' : ']');
}

std::string_view from_offset(std::string_view data, size_t offset) {
  Cursor in(data);
  in.take(offset);
  return in.rest();
}

}  // namespace

JsonValue JsonValue::of_document(std::string_view stored) {
  // A NOT NULL column that was given no value is empty.
  if (stored.empty()) return {literal, std::string_view("\0", 1)};
  return {static_cast<uint8_t>(stored[0]), stored.substr(1)};
}

// A count and a size, then an offset and a size for each key, a type and an offset for each value, the keys and the
// values. A value that fits in place of its offset is there.
JsonContainer::JsonContainer(JsonValue value) : width_(value.type % 2 == 0 ? 2 : 4) {
  Cursor in(value.data);
  count_ = in.little(width_);
  data_ = Cursor(value.data).take(in.little(width_));
  values_ = 2 * width_ + (value.is_object() ? count_ * (width_ + 2) : 0);
  if (values_ + count_ * (1 + width_) > data_.size()) malformed();
}

std::string_view JsonContainer::key(size_t index) const {
  Cursor entry(data_.substr(2 * width_ + index * (width_ + 2)));
  Cursor key(from_offset(data_, entry.little(width_)));
  return key.take(entry.little(2));
}

JsonValue JsonContainer::at(size_t index) const {
  Cursor entry(data_.substr(values_ + index * (1 + width_)));
  const uint8_t type = entry.byte();
  const bool is_inline = type >= literal && type <= (width_ == 2 ? uint16 : uint32);
  return {type, is_inline ? entry.take(width_) : from_offset(data_, entry.little(width_))};
}

void append_json_string(std::string_view text, Buffer& out) {
  constexpr std::string_view kEscaped = "\"\\\b\f\n\r\t", kLetters = "\"\\bfnrt";
  const auto needs_escape = [](char c) { return static_cast<uint8_t>(c) < ' ' || c == '"' || c == '\\'; };
  out.push('"');
  while (true) {
    const size_t plain = std::ranges::find_if(text, needs_escape) - text.begin();
    out.append(text.substr(0, plain));
    if (plain == text.size()) break;
    if (const size_t known = kEscaped.find(text[plain]); known != std::string_view::npos) {
      out.push('\\');
      out.push(kLetters[known]);
    } else {
      append_formatted(out, "\\u{:04x}", static_cast<int>(text[plain]));
    }
    text.remove_prefix(plain + 1);
  }
  out.push('"');
}

void append_json(JsonValue value, Buffer& out) {
  // No byte prints as more than six, unless damaged offsets lead to the same value again and again.
  append_value(value, 0, out.size() + 8 * value.data.size() + 64, out);
}

}  // namespace penstock::binlog
