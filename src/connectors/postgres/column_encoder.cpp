#include "connectors/postgres/column_encoder.h"

#include <algorithm>
#include <numeric>

#include "connectors/postgres/numeric.h"
#include "connectors/postgres/types.h"
#include "core/error.h"
#include "core/escape.h"
#include "core/number_text.h"
#include "core/value_text.h"

namespace penstock::postgres {
namespace {

constexpr size_t kLengthSize = 4;
constexpr size_t kSlotSize = kLengthSize + kMaxDecimalWire;

[[noreturn]] void out_of_range(const Field& field, const Column& column, size_t row) {
  throw Error(ErrorKind::data, "value " + display_value(field.type, column, row) + " is out of range")
      .column(field.name);
}

// `put` writes the bytes of one value, and returns their end.
template <char* (*put)(char*, const Column&, size_t)>
void each(const Column& column, size_t row, std::span<char*> cursors) {
  const bool has_nulls = column.has_nulls();
  for (char*& cursor : cursors) {
    char* start = cursor + kLengthSize;
    const bool is_null = has_nulls && column.is_null(row);
    cursor = is_null ? start : put(start, column, row);
    store_big(start - kLengthSize, is_null ? -1 : static_cast<int32_t>(cursor - start));
    ++row;
  }
}

template <typename Int, typename Stored = int64_t>
char* integer(char* out, const Column& column, size_t row) {
  return store_big(out, static_cast<Int>(column.get<Stored>(row)));
}

template <typename Float, typename Bits>
char* floating(char* out, const Column& column, size_t row) {
  return store_big(out, std::bit_cast<Bits>(static_cast<Float>(column.get<double>(row))));
}

// The infinities are the ends of the range, in 32 bits as in 64.
char* date(char* out, const Column& column, size_t row) {
  return store_big(out, static_cast<int32_t>(std::clamp<int64_t>(column.get<int64_t>(row), INT32_MIN, INT32_MAX)));
}

char* bytes(char* out, const Column& column, size_t row) { return store_bytes(out, column.bytes(row)); }

char* jsonb(char* out, const Column& column, size_t row) {
  constexpr char kVersion = 1;
  return bytes(store(out, kVersion), column, row);
}

char* uuid(char* out, const Column& column, size_t row) { return store(out, column.get<Uuid>(row)); }

char* interval(char* out, const Column& column, size_t row) {
  const auto value = column.get<Interval>(row);
  return store_big(store_big(store_big(out, value.micros), value.days), value.months);
}

// The dimension, two spare bytes, and the elements.
template <typename Bits>
char* vector(char* out, const Column& column, size_t row) {
  const std::string_view packed = column.bytes(row);
  const auto dimension = static_cast<uint16_t>(std::min<size_t>(packed.size() / sizeof(Bits), INT16_MAX));
  out = store_big(store_big(out, dimension), uint16_t{0});
  for (size_t at = 0; at < packed.size(); at += sizeof(Bits)) out = store_big(out, load<Bits>(&packed[at]));
  return out;
}

std::pair<size_t, decltype(&each<bytes>)> codec_for(const Field& field) {
  if (field.type.kind == Kind::vector)
    return {4, field.type.element == Element::float32 ? each<vector<uint32_t>> : each<vector<uint16_t>>};
  switch (wire_of(field)) {
    case Wire::boolean:
      return {1, each<integer<uint8_t>>};
    case Wire::int2:
      return {2, each<integer<int16_t>>};
    case Wire::int4:
    case Wire::oid:
      return {4, each<integer<uint32_t>>};
    case Wire::int8:
    case Wire::time:
    case Wire::timestamp:
    case Wire::timestamptz:
      return {8, each<integer<int64_t>>};
    case Wire::money:
      return {8, each<integer<int64_t, Int128>>};
    case Wire::float4:
      return {4, each<floating<float, uint32_t>>};
    case Wire::float8:
      return {8, each<floating<double, uint64_t>>};
    case Wire::date:
      return {4, each<date>};
    case Wire::jsonb:
      return {1, each<jsonb>};
    case Wire::uuid:
      return {16, each<uuid>};
    case Wire::interval:
      return {16, each<interval>};
    default:
      return {0, each<bytes>};
  }
}

void measure_plain(const Column& column, size_t row, size_t fixed_size, std::span<size_t> sizes) {
  const bool has_nulls = column.has_nulls(), has_bytes = column.layout() == Layout::bytes;
  for (size_t& size : sizes) {
    size +=
        kLengthSize + (has_nulls && column.is_null(row) ? 0 : fixed_size + (has_bytes ? column.bytes(row).size() : 0));
    ++row;
  }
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

ColumnEncoder::ColumnEncoder(const Field& field) : field_(&field), is_numeric_(wire_of(field) == Wire::numeric) {
  std::tie(fixed_size_, write_) = codec_for(field);
}

void ColumnEncoder::measure(const Column& column, size_t begin, std::span<size_t> sizes) {
  const size_t count = sizes.size();
  if (!is_numeric_) {
    for (size_t row = begin; row < begin + count && wire_of(*field_) == Wire::money; ++row) {
      if (column.get<Int128>(row) != static_cast<int64_t>(column.get<Int128>(row))) out_of_range(*field_, column, row);
    }
    measure_plain(column, begin, fixed_size_, sizes);
  } else if (field_->type.kind == Kind::decimal) {
    slots_.resize(count * kSlotSize);
    const int scale = field_->type.scale;
    for (size_t i = 0; i < count; ++i) {
      char* start = slots_.data() + i * kSlotSize + kLengthSize;
      const auto size = column.is_null(begin + i)
                            ? -1
                            : static_cast<int32_t>(write_numeric(start, column.get<Int128>(begin + i), scale) - start);
      store_big(start - kLengthSize, size);
      sizes[i] += kLengthSize + std::max(size, 0);
    }
  } else {
    numbers_.reset(Layout::bytes, count);
    for (size_t i = 0; i < count; ++i) {
      if (!column.is_null(begin + i) && !append_numeric(column.bytes(begin + i), numbers_.heap()))
        out_of_range(*field_, column, begin + i);
      column.is_null(begin + i) ? numbers_.set_null(i) : numbers_.end_bytes(i);
    }
    measure_plain(numbers_, 0, 0, sizes);
  }
}

void ColumnEncoder::write(const Column& column, size_t begin, std::span<char*> cursors) const {
  if (!is_numeric_) return write_(column, begin, cursors);
  if (field_->type.kind != Kind::decimal) return write_(numbers_, 0, cursors);
  const char* slot = slots_.data();
  for (char*& cursor : cursors) {
    cursor = store_bytes(cursor, {slot, kLengthSize + std::max(load_big<int32_t>(slot), 0)});
    slot += kSlotSize;
  }
}

void append_rows(std::span<ColumnEncoder> encoders, std::span<const Column> columns, size_t begin, size_t end,
                 std::string_view prefix, Buffer& out) {
  constexpr size_t kRowsAtOnce = 128;  // so that their bytes stay in the nearest cache from column to column
  std::array<size_t, kRowsAtOnce> sizes{};
  std::array<char*, kRowsAtOnce> cursors{};
  for (; begin < end; begin += kRowsAtOnce) {
    const size_t count = std::min(kRowsAtOnce, end - begin);
    sizes.fill(prefix.size());
    for (size_t i = 0; i < encoders.size(); ++i) encoders[i].measure(columns[i], begin, {sizes.data(), count});
    char* next = out.room(std::reduce(sizes.begin(), sizes.begin() + count));
    for (size_t row = 0; row < count; ++row) cursors[row] = store_bytes(std::exchange(next, next + sizes[row]), prefix);
    for (size_t i = 0; i < encoders.size(); ++i) encoders[i].write(columns[i], begin, {cursors.data(), count});
    out.end_at(next);
  }
}

TextEncoder text_encoder_for(const Field& field) {
  if (wire_of(field) == Wire::money) return money_text;
  if (field.type.kind == Kind::binary) return hexadecimal;
  return layout_of(field.type.kind) == Layout::bytes && field.type.kind != Kind::vector ? escaped : formatted;
}

}  // namespace penstock::postgres
