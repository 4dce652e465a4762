#include "connectors/postgres/row_decoder.h"

#include "connectors/postgres/numeric.h"
#include "connectors/postgres/types.h"
#include "core/calendar.h"
#include "core/error.h"

namespace penstock::postgres {
namespace {

template <typename Int, typename Stored = int64_t>
bool integer(std::string_view value, const Type& /*type*/, Column& column, size_t row) {
  if (value.size() != sizeof(Int)) return false;
  column.set<Stored>(row, load_big<Int>(value.data()));
  return true;
}

template <typename Float, typename Bits>
bool floating(std::string_view value, const Type& /*type*/, Column& column, size_t row) {
  if (value.size() != sizeof(Bits)) return false;
  column.set<double>(row, std::bit_cast<Float>(load_big<Bits>(value.data())));
  return true;
}

bool date(std::string_view value, const Type& /*type*/, Column& column, size_t row) {
  if (value.size() != 4) return false;
  const auto days = load_big<int32_t>(value.data());
  column.set<int64_t>(row, days);
  if (days == INT32_MAX || days == INT32_MIN) [[unlikely]]
    column.set(row, days > 0 ? kInfinity : kMinusInfinity);
  return true;
}

bool decimal(std::string_view value, const Type& type, Column& column, size_t row) {
  Int128 unscaled = 0;
  if (!read_numeric(value, type.scale, unscaled)) return false;
  column.set(row, unscaled);
  return true;
}

bool number(std::string_view value, const Type& /*type*/, Column& column, size_t row) {
  const bool good = append_numeric_text(value, column.heap());
  column.end_bytes(row);
  return good;
}

bool bytes(std::string_view value, const Type& /*type*/, Column& column, size_t row) {
  column.set_bytes(row, value);
  return true;
}

bool padded_text(std::string_view value, const Type& type, Column& column, size_t row) {
  return bytes(value.substr(0, value.find_last_not_of(' ') + 1), type, column, row);
}

bool jsonb(std::string_view value, const Type& type, Column& column, size_t row) {
  return value.starts_with('\1') && bytes(value.substr(1), type, column, row);
}

bool uuid(std::string_view value, const Type& /*type*/, Column& column, size_t row) {
  if (value.size() != sizeof(Uuid)) return false;
  column.set(row, load<Uuid>(value.data()));
  return true;
}

bool interval(std::string_view value, const Type& /*type*/, Column& column, size_t row) {
  if (value.size() != sizeof(Interval)) return false;
  column.set(row, Interval{.micros = load_big<int64_t>(value.data()),
                           .days = load_big<int32_t>(&value[8]),
                           .months = load_big<int32_t>(&value[12])});
  return true;
}

template <typename Bits>
bool vector(std::string_view value, const Type& /*type*/, Column& column, size_t row) {
  constexpr size_t kHeader = 4;
  if (value.size() < kHeader || value.size() != kHeader + load_big<uint16_t>(value.data()) * sizeof(Bits)) return false;
  char* out = column.heap().room(value.size());
  for (size_t at = kHeader; at < value.size(); at += sizeof(Bits)) out = store(out, load_big<Bits>(&value[at]));
  column.heap().end_at(out);
  column.end_bytes(row);
  return true;
}

Error malformed() {
  return {ErrorKind::transient, "a row does not match the table's structure, which may just have changed"};
}

}  // namespace

DecodeValue binary_decoder(const Field& field) {
  if (field.type.kind == Kind::vector)
    return field.type.element == Element::float32 ? vector<uint32_t> : vector<uint16_t>;
  switch (wire_of(field)) {
    case Wire::boolean:
      return integer<uint8_t>;
    case Wire::int2:
      return integer<int16_t>;
    case Wire::int4:
      return integer<int32_t>;
    case Wire::oid:
      return integer<uint32_t>;
    case Wire::int8:
    case Wire::time:
    case Wire::timestamp:
    case Wire::timestamptz:
      return integer<int64_t>;
    case Wire::money:
      return integer<int64_t, Int128>;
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
      return field.type.padded ? padded_text : bytes;
  }
}

RowDecoder::RowDecoder(const Schema& fields) {
  for (const Field& field : fields) cells_.push_back({.decode = binary_decoder(field), .field = &field});
}

void RowDecoder::append(std::string_view message, Batch& batch) {
  if (!past_header_) [[unlikely]] {
    constexpr size_t kHeader = 19;  // a signature, flags, and the size of an extension that is always empty
    message.remove_prefix(std::min(kHeader, message.size()));
    past_header_ = true;
  }
  if (message.empty() || message == "\xFF\xFF") [[unlikely]]
    return;  // the trailer
  if (message.size() < 2 || load_big<uint16_t>(message.data()) != cells_.size()) [[unlikely]]
    throw malformed();
  const char* in = message.data() + 2;
  const char* end = message.data() + message.size();
  const size_t row = batch.rows;
  Column* column = batch.columns.data();
  for (const Cell& cell : cells_) {
    if (end - in < 4) [[unlikely]]
      throw malformed();
    const auto size = load_big<int32_t>(in);
    in += 4;
    if (size < 0) {
      column->set_null(row);
    } else if (size <= end - in && cell.decode({in, static_cast<size_t>(size)}, cell.field->type, *column, row))
        [[likely]] {
      in += size;
    } else {
      throw malformed().column(cell.field->name);
    }
    ++column;
  }
  ++batch.rows;
}

}  // namespace penstock::postgres
