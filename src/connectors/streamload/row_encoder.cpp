#include "connectors/streamload/row_encoder.h"

#include <algorithm>
#include <bit>

#include "core/calendar.h"
#include "core/escape.h"
#include "core/number_text.h"
#include "core/strings.h"

namespace penstock::streamload {
namespace {

using Cell = RowEncoder::Cell;
using Write = decltype(Cell::write);

constexpr uint64_t kZeros = 0x3030303030303030;
constexpr uint64_t kEightDigits = 100'000'000;
constexpr size_t kCellRoom = kMaxNumberText + 2;  // also for the words that are stored past a value's end
constexpr size_t kRowsPerRound = 1024;

// Splits two numbers below 10,000, in the halves of a word, into eight digits: the first in the lowest byte.
uint64_t digits_of_halves(uint64_t halves) {
  const uint64_t hundreds = (halves * 10'486 >> 20) & 0x0000007F0000007F;
  const uint64_t pairs = hundreds | (halves - hundreds * 100) << 16;
  const uint64_t tens = (pairs * 103 >> 10) & 0x000F000F000F000F;
  return tens | (pairs - tens * 10) << 8;
}

uint64_t eight_digits(uint64_t value) { return digits_of_halves(value / 10'000 | value % 10'000 << 32); }

// The first `count` digits, less leading zeros. Without a loop, a number's length causes no branch to mispredict.
char* write_leading(char* out, uint64_t digits, int count) {
  const int zeros = std::countr_zero(digits | uint64_t{1} << 8 * (count - 1)) / 8;
  store(out, (digits | kZeros) >> 8 * zeros);
  return out + count - zeros;
}

char* integer(char* out, const Cell& cell, size_t row) {
  const auto value = cell.column->get<uint64_t>(row);
  if (value >= kEightDigits) return write_integer(out, static_cast<int64_t>(value));
  return write_leading(out, eight_digits(value), 8);
}

char* decimal(char* out, const Cell& cell, size_t row) {
  return write_decimal(out, cell.column->get<Int128>(row), cell.scale);
}

char* short_decimal(char* out, const Cell& cell, size_t row) {
  const auto value = cell.column->get<UInt128>(row);
  if (value >= kEightDigits) return decimal(out, cell, row);
  const uint64_t digits = eight_digits(static_cast<uint64_t>(value));
  out = store(write_leading(out, digits, 8 - cell.scale), '.');
  store(out, (digits | kZeros) >> 8 * (8 - cell.scale));
  return out + cell.scale;
}

template <typename Float>
char* floating(char* out, const Cell& cell, size_t row) {
  return write_float(out, static_cast<Float>(cell.column->get<double>(row)));
}

char* write_day(char* out, CivilDate day) {
  const uint64_t text = digits_of_halves(day.year | int64_t{day.month * 100 + day.day} << 32) | kZeros;
  out = store(store(out, static_cast<uint32_t>(text)), '-');
  out = store(store(out, static_cast<uint16_t>(text >> 32)), '-');
  return store(out, static_cast<uint16_t>(text >> 48));
}

char* date(char* out, const Cell& cell, size_t row) {
  return write_day(out, civil_from_days(cell.column->get<int64_t>(row)));
}

char* timestamp(char* out, const Cell& cell, size_t row) {
  const CivilTime time = split_timestamp(cell.column->get<int64_t>(row));
  const auto seconds = static_cast<uint32_t>(time.micros_of_day / kMicrosPerSecond);
  const uint64_t clock = digits_of_halves(seconds / 3600 | uint64_t{seconds / 60 % 60 * 100 + seconds % 60} << 32);
  const uint64_t text = clock | kZeros;
  out = store(write_day(out, time.date), ' ');
  out = store(store(out, static_cast<uint16_t>(text >> 16)), ':');
  out = store(store(out, static_cast<uint16_t>(text >> 32)), ':');
  out = store(out, static_cast<uint16_t>(text >> 48));
  const uint64_t micros = time.micros_of_day - int64_t{seconds} * kMicrosPerSecond;
  if (micros == 0) return out;
  store(store(out, '.'), (eight_digits(micros) | kZeros) >> 16);
  return out + 1 + cell.scale;
}

// One spelling for each value: a key is compared as text, and LARGEINT takes no fraction.
char* number(char* out, const Cell& cell, size_t row) {
  std::string_view text = cell.column->bytes(row);
  if (text.contains('.')) {
    text = text.substr(0, text.find_last_not_of('0') + 1);
    if (text.ends_with('.')) text.remove_suffix(1);
  }
  return store_bytes(out, text == "-0" ? "0" : text);
}

char* plain_text(char* out, const Cell& cell, size_t row) { return store_bytes(out, cell.column->bytes(row)); }

char* odd_text(char* out, const Cell& cell, size_t row) {
  const std::string_view text = cell.column->bytes(row);
  if (text == kNull) return store(store(out, kLiteralBackslash), kNull.back());
  return std::ranges::transform(text, out,
                                [](char byte) {
                                  return byte == kFieldEnd ? kLiteralFieldEnd : byte == kRowEnd ? kLiteralRowEnd : byte;
                                })
      .out;
}

char* binary(char* out, const Cell& cell, size_t row) {
  thread_local Buffer digits;
  digits.clear();
  append_hex(cell.column->bytes(row), digits);
  return store_bytes(out, digits.view());
}

Write writer_for(const Type& type) {
  switch (type.kind) {
    case Kind::boolean:
    case Kind::integer:
      return integer;
    case Kind::float32:
      return floating<float>;
    case Kind::float64:
      return floating<double>;
    case Kind::decimal:
      return type.scale > 0 && type.scale < 8 ? short_decimal : decimal;
    case Kind::number:
      return number;
    case Kind::date:
      return date;
    case Kind::timestamp:
      return timestamp;
    case Kind::binary:
      return binary;
    default:  // the catalog calls every other column text or JSON
      return plain_text;
  }
}

// StarRocks' CSV reader knows no escape in an array, and no space between its elements. The engine leaves no such space
// in an array whose elements it checks.
std::string_view bytes_beyond_csv(const Field& field) {
  if (!field.native.name.starts_with("array")) return {};
  return field.nesting == Nesting::json_array ? "\\" : "\\ \t\r\n";
}

void look_at_json(const Column& column, size_t begin, size_t end, Oddities& odd) {
  for (size_t row = begin; row < end; ++row) {
    if (column.is_null(row)) continue;
    const std::string_view text = trim(column.bytes(row));
    odd.json_scalar |= text.empty() || !std::string_view("{[\"").contains(text.front());
    odd.json_null |= text == "null";
  }
}

// Searches the bytes of all the rows at once, so that ordinary values are then simply copied.
bool has_odd_text(const Column& column, size_t begin, size_t end, Oddities& odd) {
  const std::string_view all = column.bytes(begin, end);
  const bool separator = all.contains(kFieldEnd) || all.contains(kRowEnd);
  bool like_null = false;
  if (all.contains('\\')) {
    for (size_t row = begin; row < end; ++row) like_null |= column.bytes(row) == kNull && !column.is_null(row);
  }
  odd.separator |= separator;
  odd.beyond_csv |= like_null;
  return separator || like_null;
}

}  // namespace

RowEncoder::RowEncoder(const Schema& fields, std::span<const size_t> order, const Names& constants) {
  for (const size_t index : order) {
    const Type& type = fields[index].type;
    cells_.push_back({.write = writer_for(type),
                      .scale = type.scale,
                      .kind = type.kind,
                      .beyond_csv = bytes_beyond_csv(fields[index]),
                      .index = index});
  }
  for (const std::string& constant : constants) constants_ += constant + kFieldEnd;
}

// Returns the most bytes that the rows can take.
size_t RowEncoder::prepare(const Batch& batch, size_t begin, size_t end, Oddities& odd) {
  size_t room = (end - begin) * (cells_.size() * kCellRoom + constants_.size());
  for (Cell& cell : cells_) {
    const Column& column = batch.columns[cell.index];
    cell.column = &column;
    if (column.layout() != Layout::bytes) continue;
    room += column.bytes(begin, end).size() * (cell.kind == Kind::binary ? 2 : 1);
    for (const char byte : cell.beyond_csv) odd.beyond_csv |= column.bytes(begin, end).contains(byte);
    if (cell.kind == Kind::json) look_at_json(column, begin, end, odd);
    if (cell.kind == Kind::text || cell.kind == Kind::json)
      cell.write = has_odd_text(column, begin, end, odd) ? odd_text : plain_text;
  }
  return room;
}

size_t RowEncoder::encode(const Batch& batch, size_t begin, size_t end, Rows& rows, size_t byte_limit) {
  Buffer& body = rows.body.tail();
  size_t row = begin;
  while (row < end && body.size() < byte_limit) {
    const size_t round_end = std::min(end, row + kRowsPerRound);
    char* out = body.room(prepare(batch, row, round_end, rows.odd));
    for (; row < round_end && static_cast<size_t>(out - body.data()) < byte_limit; ++row) {
      const char* start = out;
      for (const Cell& cell : cells_) {
        out = cell.column->is_null(row) ? store_bytes(out, kNull) : cell.write(out, cell, row);
        *out++ = kFieldEnd;
      }
      out = store_bytes(out, constants_);
      out[-1] = kRowEnd;
      rows.odd.beyond_csv |= out - start == 1;
    }
    body.end_at(out);
  }
  rows.count += row - begin;
  return row;
}

}  // namespace penstock::streamload
