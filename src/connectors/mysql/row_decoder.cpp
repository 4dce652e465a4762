#include "connectors/mysql/row_decoder.h"

#include <fmt/format.h>
#include <charconv>

#include "connectors/mysql/charset.h"
#include "connectors/mysql/connection.h"
#include "connectors/mysql/types.h"
#include "core/error.h"
#include "core/number_text.h"
#include "core/strings.h"
#include "core/time_text.h"
#include "core/value_text.h"

namespace penstock::mysql {
namespace {

using Cell = RowDecoder::Cell;
using Decode = decltype(Cell::decode);
constexpr uint8_t kTextNull = 0xFB;

template <typename Wire, typename Stored>
const char* fixed(const char* in, const char* end, Cell& /*cell*/, Column& column, size_t row) {
  if (end - in < static_cast<ptrdiff_t>(sizeof(Wire))) [[unlikely]]
    return nullptr;
  column.set<Stored>(row, load<Wire>(in));
  return in + sizeof(Wire);
}

// A value that follows its length. `read` sets the row, or returns the problem.
template <const char* (*read)(std::string_view, const Cell&, Column&, size_t)>
const char* counted(const char* in, const char* end, Cell& cell, Column& column, size_t row) {
  if (in == end) [[unlikely]]
    return nullptr;
  uint64_t size = static_cast<uint8_t>(*in++);
  if (size > kTextNull) [[unlikely]] {
    const ptrdiff_t width = size == 0xFE ? 8 : static_cast<ptrdiff_t>(size) - 0xFA;
    if (end - in < width) return nullptr;
    size = 0;
    std::memcpy(&size, in, width);
    in += width;
  }
  if (static_cast<uint64_t>(end - in) < size) [[unlikely]]
    return nullptr;
  cell.problem = read({in, size}, cell, column, row);
  return in + size;
}

const char* as_bytes(std::string_view value, const Cell& /*cell*/, Column& column, size_t row) {
  column.set_bytes(row, value);
  return nullptr;
}

// A session that could not be rid of PAD_CHAR_TO_FULL_LENGTH sends the padding.
const char* as_padded_text(std::string_view value, const Cell& cell, Column& column, size_t row) {
  return as_bytes(value.substr(0, value.find_last_not_of(' ') + 1), cell, column, row);
}

// See RowDecoder::guarded. What is not UTF-8 is rejected later.
const char* as_guarded_text(std::string_view value, const Cell& cell, Column& column, size_t row) {
  if (value.starts_with('\xFE')) {
    value.remove_prefix(1);
  } else if (value.contains('?')) {
    value = "\xFF";
  }
  return (cell.field->type.padded ? as_padded_text : as_bytes)(value, cell, column, row);
}

const char* as_converted_text(std::string_view value, const Cell& cell, Column& column, size_t row) {
  cell.charset->append(value, column.heap());
  column.end_bytes(row);
  return nullptr;
}

const char* as_parsed(std::string_view value, const Cell& cell, Column& column, size_t row) {
  return parser_for(cell.field->type.kind)(cell.field->type, value, column, row);
}

const char* as_integer(std::string_view value, const Cell& cell, Column& column, size_t row) {
  int64_t number = 0;
  if (std::from_chars(value.begin(), value.end(), number).ptr != value.end())
    return as_parsed(value, cell, column, row);
  column.set(row, number);
  return nullptr;
}

const char* as_double(std::string_view value, const Cell& /*cell*/, Column& column, size_t row) {
  double number = 0;
  if (std::from_chars(value.begin(), value.end(), number).ptr != value.end()) return "is not a number";
  column.set(row, number);
  return nullptr;
}

// Up to eight characters, the last in the highest byte, with `0`s before them. -1 unless all are digits.
int64_t eight_digits(uint64_t text) {
  constexpr uint64_t kOnes = 0x0101010101010101;
  uint64_t digits = text ^ kOnes * '0';
  if (((digits + kOnes * 0x76) | digits) & kOnes * 0x80) return -1;
  digits = (digits * 10 + (digits >> 8)) & 0x00FF00FF00FF00FF;
  digits = (digits * 100 + (digits >> 16)) & 0x0000FFFF0000FFFF;
  return static_cast<int64_t>((digits * 10'000 + (digits >> 32)) & 0xFFFFFFFF);
}

const char* as_decimal(std::string_view value, const Cell& cell, Column& column, size_t row) {
  Int128 unscaled = 0;
  const char* problem = read_decimal(value, cell.field->type.scale, unscaled);
  column.set(row, unscaled);
  return problem;
}

// Most decimals are short and positive. Taken as one word, their length causes no branch to mispredict.
const char* short_decimal(const char* in, const char* end, Cell& cell, Column& column, size_t row) {
  const auto scale = static_cast<unsigned>(cell.field->type.scale);
  if (const unsigned size = end - in > 8 ? static_cast<uint8_t>(*in) : 0; size > scale + 1 && size <= 8) [[likely]] {
    const uint64_t text = load<uint64_t>(in + 1) << (64 - 8 * size) | 0x3030303030303030 >> 8 >> (8 * size - 8);
    const uint64_t fraction = ~uint64_t{0} << (64 - 8 * scale);
    const auto digits = eight_digits((text & fraction) | (text << 8 & ~fraction) | '0');
    if (digits >= 0 && in[size - scale] == '.') [[likely]] {
      column.set<Int128>(row, digits);
      return in + 1 + size;
    }
  }
  return counted<as_decimal>(in, end, cell, column, row);
}

template <typename Stored>
const char* as_bits(std::string_view value, const Cell& /*cell*/, Column& column, size_t row) {
  uint64_t bits = 0;
  for (const char byte : value) bits = bits << 8 | static_cast<uint8_t>(byte);
  column.set<Stored>(row, static_cast<Stored>(bits));
  return value.size() <= 8 ? nullptr : "has more than 64 bits";
}

[[gnu::always_inline]] inline void set_date_time(CivilTime time, const Cell& cell, Column& column, size_t row) {
  if (!is_valid(time.date)) [[unlikely]]
    return column.set(row, pack_invalid_date(time.date, time.micros_of_day));
  const int64_t days = days_from_civil(time.date);
  column.set(row,
             cell.field->type.kind == Kind::date ? days : days * kMicrosPerDay + time.micros_of_day - cell.zone_offset);
}

int64_t clock_micros(int64_t hours, int64_t minutes, int64_t seconds, int64_t micros) {
  return ((hours * 60 + minutes) * 60 + seconds) * kMicrosPerSecond + micros;
}

// The binary protocol leaves out the parts at the end that are zero.
const char* as_packed_date_time(std::string_view value, const Cell& cell, Column& column, size_t row) {
  const auto byte = [&](size_t at) { return static_cast<uint8_t>(value[at]); };
  CivilTime time{};
  if (value.size() >= 4) time.date = {.year = byte(0) | byte(1) << 8, .month = byte(2), .day = byte(3)};
  if (value.size() >= 7)
    time.micros_of_day = clock_micros(byte(4), byte(5), byte(6), value.size() >= 11 ? load<uint32_t>(&value[7]) : 0);
  set_date_time(time, cell, column, row);
  return nullptr;
}

const char* as_packed_duration(std::string_view value, const Cell& /*cell*/, Column& column, size_t row) {
  int64_t micros = 0;
  if (value.size() >= 8) {
    const int64_t hours = load<uint16_t>(&value[1]) * 24 + static_cast<uint8_t>(value[5]);
    micros = clock_micros(hours, value[6], value[7], value.size() >= 12 ? load<uint32_t>(&value[8]) : 0);
    if (value[0] != 0) micros = -micros;
  }
  column.set(row, micros);
  return nullptr;
}

const char* as_printed_date_time(std::string_view value, const Cell& cell, Column& column, size_t row) {
  CivilTime time{};
  if (!read_iso(value, time)) return "is not a date";
  set_date_time(time, cell, column, row);
  return nullptr;
}

const char* as_unix_time(std::string_view value, const Cell& /*cell*/, Column& column, size_t row) {
  Int128 micros = 0;
  if (const char* problem = read_decimal(value, 6, micros)) return problem;
  column.set(row, micros == 0 ? kZeroDate : static_cast<int64_t>(micros) + kUnixEpochDays * kMicrosPerDay);
  return nullptr;
}

template <typename Signed, typename Unsigned>
Decode integer_decoder(const MYSQL_FIELD& wire, const Type& type) {
  const bool is_unsigned = (wire.flags & UNSIGNED_FLAG) != 0;
  if (type.kind == Kind::decimal && type.scale == 0)
    return is_unsigned ? fixed<Unsigned, Int128> : fixed<Signed, Int128>;
  if (type.kind != Kind::integer || (is_unsigned && sizeof(Unsigned) == 8)) return nullptr;
  return is_unsigned ? fixed<Unsigned, int64_t> : fixed<Signed, int64_t>;
}

Decode printed_decoder(const MYSQL_FIELD& wire, const Type& type, bool zoned) {
  if (wire.type == MYSQL_TYPE_BIT) {
    if (type.bits == 0) return nullptr;
    return type.kind == Kind::decimal ? counted<as_bits<Int128>> : counted<as_bits<int64_t>>;
  }
  if (type.kind == Kind::instant && !zoned) return counted<as_unix_time>;
  if (type.kind == Kind::text && type.padded && !zoned) return counted<as_padded_text>;
  if (has_date(type.kind)) return counted<as_printed_date_time>;
  switch (type.kind) {
    case Kind::integer:
      return counted<as_integer>;
    case Kind::float32:
    case Kind::float64:
      return counted<as_double>;
    case Kind::decimal:
      return type.scale > 0 ? short_decimal : counted<as_decimal>;
    case Kind::text:
    case Kind::json:
    case Kind::binary:
    case Kind::vector:
      return counted<as_bytes>;
    default:
      return counted<as_parsed>;
  }
}

Decode binary_decoder(const MYSQL_FIELD& wire, const Type& type) {
  switch (wire.type) {
    case MYSQL_TYPE_TINY:
      return integer_decoder<int8_t, uint8_t>(wire, type);
    case MYSQL_TYPE_SHORT:
    case MYSQL_TYPE_YEAR:
      return integer_decoder<int16_t, uint16_t>(wire, type);
    case MYSQL_TYPE_INT24:
    case MYSQL_TYPE_LONG:
      return integer_decoder<int32_t, uint32_t>(wire, type);
    case MYSQL_TYPE_LONGLONG:
      return integer_decoder<int64_t, uint64_t>(wire, type);
    case MYSQL_TYPE_FLOAT:
      return type.kind == Kind::float32 ? fixed<float, double> : nullptr;
    case MYSQL_TYPE_DOUBLE:
      return type.kind == Kind::float64 ? fixed<double, double> : nullptr;
    case MYSQL_TYPE_DATE:
      return type.kind == Kind::date ? counted<as_packed_date_time> : nullptr;
    case MYSQL_TYPE_DATETIME:
    case MYSQL_TYPE_TIMESTAMP:
      return type.kind == Kind::timestamp || type.kind == Kind::instant ? counted<as_packed_date_time> : nullptr;
    case MYSQL_TYPE_TIME:
      return type.kind == Kind::duration ? counted<as_packed_duration> : nullptr;
    default:
      return printed_decoder(wire, type, true);
  }
}

}  // namespace

Error changed_structure() { return {ErrorKind::transient, "the table's structure changed while it was being read"}; }

RowDecoder::RowDecoder(std::span<const MYSQL_FIELD> wire, const Schema& fields, bool binary,
                       std::optional<int64_t> zone_offset)
    : binary_(binary) {
  if (wire.size() != fields.size()) throw changed_structure();
  for (size_t i = 0; i < fields.size(); ++i) {
    const Type& type = fields[i].type;
    const Decode decode =
        binary ? binary_decoder(wire[i], type) : printed_decoder(wire[i], type, zone_offset.has_value());
    if (decode == nullptr) throw changed_structure().column(fields[i].name);
    cells_.push_back({.decode = decode,
                      .field = &fields[i],
                      .zone_offset = type.kind == Kind::instant ? zone_offset.value_or(0) : 0});
  }
}

// Counting question marks is slow, so the server does it only for a value that has some of its own, and marks it 0xFE.
// Its functions give NULL for a result past max_allowed_packet.
std::string RowDecoder::guarded(const std::string& column) {
  return fmt::format(
      "IF(IFNULL(LOCATE(X'3F', CAST({0} AS BINARY)), 0) = 0, IF({0} IS NULL, NULL, IFNULL({1}, X'FF')), "
      "IF(CHAR_LENGTH(REPLACE(CONVERT({0} USING utf8mb4), '?', '')) < CHAR_LENGTH(REPLACE({0}, '?', '')), "
      "X'FF', IFNULL(CONCAT(X'FE', {1}), X'FF')))",
      column, fmt::format("CAST(CONVERT({} USING utf8mb4) AS BINARY)", column));
}

void RowDecoder::expect_guarded(size_t column) { cells_[column].decode = counted<as_guarded_text>; }

void RowDecoder::convert(size_t column, Charset& charset) {
  cells_[column].decode = counted<as_converted_text>;
  cells_[column].charset = &charset;
}

void RowDecoder::append(std::string_view packet, Batch& batch) {
  // A binary row starts with a zero byte and a bitmap of its NULLs, whose first two bits are unused.
  const size_t header = binary_ ? 1 + (cells_.size() + 9) / 8 : 0;
  const char* end = packet.data() + packet.size();
  const char* in = header <= packet.size() ? packet.data() + header : nullptr;
  const size_t row = batch.rows;
  Column* column = batch.columns.data();
  size_t bit = 10;
  for (Cell& cell : cells_) {
    if (in == nullptr) [[unlikely]]
      break;
    if (binary_ ? (packet[bit / 8] >> (bit % 8) & 1) != 0 : in != end && static_cast<uint8_t>(*in) == kTextNull) {
      column->set_null(row);
      in += binary_ ? 0 : 1;
    } else {
      in = cell.decode(in, end, cell, *column, row);
      if (cell.problem != nullptr) [[unlikely]] {
        batch.faults.push_back(
            {row, cell.field->name, fmt::format("the value {}", std::exchange(cell.problem, nullptr))});
        column->set_null(row);
      }
    }
    ++column;
    ++bit;
  }
  if (in != end) [[unlikely]]
    throw Error(ErrorKind::failed, "the server sent a malformed row");
  ++batch.rows;
}

bool RowDecoder::read(Connection& connection, Batch& batch) {
  const auto waiting = connection.wait();
  const size_t first_row = batch.rows;
  bool more = true;
  for (size_t bytes = 0; more && !batch.full(bytes);) {
    const auto packet = connection.next_row();
    more = packet.has_value();
    if (!more) break;
    append(*packet, batch);
    bytes += packet->size();
  }
  finish(batch, first_row);
  return more;
}

void RowDecoder::finish(Batch& batch, size_t first_row) const {
  for (size_t i = 0; i < cells_.size(); ++i) reject_invalid_text(*cells_[i].field, i, first_row, batch);
}

void reject_invalid_text(const Field& field, size_t index, size_t first_row, Batch& batch) {
  Column& column = batch.columns[index];
  if ((field.type.kind != Kind::text && field.type.kind != Kind::json) || is_utf8(column.bytes(first_row, batch.rows)))
    return;
  for (size_t row = first_row; row < batch.rows; ++row) {
    if (is_utf8(column.bytes(row))) continue;
    batch.faults.push_back(
        {row, field.name, fmt::format("the value holds bytes that are no {} character", field.native.charset)});
    column.mask(row);
  }
}

}  // namespace penstock::mysql
