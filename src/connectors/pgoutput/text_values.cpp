#include "connectors/pgoutput/text_values.h"

#include <charconv>

#include "connectors/postgres/types.h"
#include "core/value_text.h"

namespace penstock::pgoutput {
namespace {

bool parsed(std::string_view value, const Type& type, Column& column, size_t row) {
  return parser_for(type.kind)(type, value, column, row) == nullptr;
}

bool bytes(std::string_view value, const Type& /*type*/, Column& column, size_t row) {
  column.set_bytes(row, value);
  return true;
}

// The server's digits read back to its value, but are not always the shortest that do.
template <typename Float>
bool floating(std::string_view value, const Type& /*type*/, Column& column, size_t row) {
  Float number = 0;
  const auto [end, error] = std::from_chars(value.begin(), value.end(), number);
  column.set<double>(row, number);
  return error == std::errc() && end == value.end();
}

bool hexadecimal(std::string_view value, const Type& /*type*/, Column& column, size_t row) {
  if (!value.starts_with("\\x") || value.size() % 2 != 0) return false;
  const auto digit = [](char c) { return (c & 15) + (c > '9' ? 9 : 0); };
  char* out = column.heap().room(value.size() / 2);
  for (size_t at = 2; at < value.size(); at += 2)
    *out++ = static_cast<char>(digit(value[at]) << 4 | digit(value[at + 1]));
  column.heap().end_at(out);
  column.end_bytes(row);
  return true;
}

// Every locale prints all the digits, among signs of its own.
bool money(std::string_view value, const Type& /*type*/, Column& column, size_t row) {
  uint64_t units = 0;
  for (const char c : value) units = c >= '0' && c <= '9' ? units * 10 + (c - '0') : units;
  column.set(row, value.contains('-') || value.contains('(') ? -Int128{units} : Int128{units});
  return true;
}

}  // namespace

postgres::DecodeValue text_decoder(const Field& field) {
  using postgres::Wire;
  switch (postgres::wire_of(field)) {
    case Wire::float4:
      return floating<float>;
    case Wire::float8:
      return floating<double>;
    case Wire::bytea:
      return hexadecimal;
    case Wire::money:
      return money;
    case Wire::json:
    case Wire::jsonb:
      return bytes;
    default:
      return field.type.kind == Kind::text ? postgres::binary_decoder(field) : parsed;
  }
}

}  // namespace penstock::pgoutput
