#include "connectors/postgres/value_encoder.h"

#include <algorithm>

#include "connectors/postgres/numeric.h"
#include "connectors/postgres/types.h"
#include "core/error.h"
#include "core/escape.h"
#include "core/number_text.h"
#include "core/value_text.h"

namespace penstock::postgres {
namespace {

template <typename Int>
void append_sized(Int value, Buffer& out) {
  out.end_at(store_big(store_big<int32_t>(out.room(4 + sizeof value), sizeof value), value));
}

[[noreturn]] void out_of_range(const Field& field, const Column& column, size_t row) {
  throw Error(ErrorKind::data, "value " + display_value(field.type, column, row) + " is out of range")
      .column(field.name);
}

template <typename Int>
void integer(const Field& /*field*/, const Column& column, size_t row, Buffer& out) {
  append_sized(static_cast<Int>(column.get<int64_t>(row)), out);
}

template <typename Float, typename Bits>
void floating(const Field& /*field*/, const Column& column, size_t row, Buffer& out) {
  append_sized(std::bit_cast<Bits>(static_cast<Float>(column.get<double>(row))), out);
}

// The infinities are the ends of the range, in 32 bits as in 64.
void date(const Field& /*field*/, const Column& column, size_t row, Buffer& out) {
  append_sized(static_cast<int32_t>(std::clamp<int64_t>(column.get<int64_t>(row), INT32_MIN, INT32_MAX)), out);
}

void money(const Field& field, const Column& column, size_t row, Buffer& out) {
  const auto value = column.get<Int128>(row);
  if (value != static_cast<int64_t>(value)) out_of_range(field, column, row);
  append_sized(static_cast<int64_t>(value), out);
}

void decimal(const Field& field, const Column& column, size_t row, Buffer& out) {
  char* size = out.room(4 + kMaxDecimalWire);
  char* end = write_numeric(size + 4, column.get<Int128>(row), field.type.scale);
  store_big(size, static_cast<int32_t>(end - size - 4));
  out.end_at(end);
}

void number(const Field& field, const Column& column, size_t row, Buffer& out) {
  const size_t start = out.size();
  out.resize(start + 4);
  if (!append_numeric(column.bytes(row), out)) out_of_range(field, column, row);
  store_big(out.data() + start, static_cast<int32_t>(out.size() - start - 4));
}

void bytes(const Field& /*field*/, const Column& column, size_t row, Buffer& out) {
  const std::string_view value = column.bytes(row);
  out.end_at(store_bytes(store_big(out.room(4 + value.size()), static_cast<int32_t>(value.size())), value));
}

void jsonb(const Field& /*field*/, const Column& column, size_t row, Buffer& out) {
  const std::string_view value = column.bytes(row);
  constexpr char kVersion = 1;
  out.end_at(store_bytes(store(store_big(out.room(5 + value.size()), static_cast<int32_t>(value.size() + 1)), kVersion),
                         value));
}

void uuid(const Field& /*field*/, const Column& column, size_t row, Buffer& out) {
  out.end_at(store(store_big<int32_t>(out.room(20), 16), column.get<Uuid>(row)));
}

void interval(const Field& /*field*/, const Column& column, size_t row, Buffer& out) {
  const auto value = column.get<Interval>(row);
  out.end_at(
      store_big(store_big(store_big(store_big<int32_t>(out.room(20), 16), value.micros), value.days), value.months));
}

void formatted(const Field& field, const Column& column, size_t row, Buffer& out) {
  formatter_for(field.type.kind)(field.type, column, row, out);
}

void escaped(const Field& /*field*/, const Column& column, size_t row, Buffer& out) {
  append_tab_escaped(column.bytes(row), out);
}

void hexadecimal(const Field& /*field*/, const Column& column, size_t row, Buffer& out) {
  out.append("\\\\x");
  append_hex(column.bytes(row), out);
}

// Read under lc_monetary = 'C', two decimals give back the same count of the smallest unit.
void money_text(const Field& /*field*/, const Column& column, size_t row, Buffer& out) {
  out.end_at(write_decimal(out.room(kMaxNumberText), column.get<Int128>(row), 2));
}

}  // namespace

ValueEncoder binary_encoder_for(const Field& field) {
  switch (wire_of(field)) {
    case Wire::boolean:
      return integer<uint8_t>;
    case Wire::int2:
      return integer<int16_t>;
    case Wire::int4:
    case Wire::oid:
      return integer<uint32_t>;
    case Wire::int8:
    case Wire::time:
    case Wire::timestamp:
    case Wire::timestamptz:
      return integer<int64_t>;
    case Wire::money:
      return money;
    case Wire::float4:
      return floating<float, uint32_t>;
    case Wire::float8:
      return floating<double, uint64_t>;
    case Wire::date:
      return date;
    case Wire::numeric:
      return field.type.kind == Kind::decimal ? decimal : number;
    case Wire::jsonb:
      return jsonb;
    case Wire::uuid:
      return uuid;
    case Wire::interval:
      return interval;
    default:
      return bytes;
  }
}

ValueEncoder text_encoder_for(const Field& field) {
  if (wire_of(field) == Wire::money) return money_text;
  if (field.type.kind == Kind::binary) return hexadecimal;
  return layout_of(field.type.kind) == Layout::bytes ? escaped : formatted;
}

}  // namespace penstock::postgres
