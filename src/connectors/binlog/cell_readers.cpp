#include <fmt/format.h>
#include <algorithm>
#include <bit>

#include "connectors/binlog/cell.h"
#include "connectors/binlog/compression.h"
#include "connectors/binlog/json_binary.h"
#include "core/strings.h"

namespace penstock::binlog {
namespace {

using Read = Cell::Read;

template <size_t kWidth, typename Stored>
void as_integer(std::string_view value, Cell& cell, Column& column, size_t row) {
  uint64_t bits = 0;
  std::memcpy(&bits, value.data(), kWidth);
  column.set(row, static_cast<Stored>((bits ^ cell.sign) - cell.sign));
}

template <typename Stored>
void as_bits(std::string_view value, Cell& /*cell*/, Column& column, size_t row) {
  column.set(row, static_cast<Stored>(big_endian(value)));
}

void as_year(std::string_view value, Cell& /*cell*/, Column& column, size_t row) {
  column.set<int64_t>(row, value[0] == 0 ? 0 : 1900 + static_cast<uint8_t>(value[0]));
}

template <typename Float>
void as_float(std::string_view value, Cell& /*cell*/, Column& column, size_t row) {
  column.set<double>(row, load<Float>(value.data()));
}

template <typename Unsigned>
void as_decimal(std::string_view value, Cell& cell, Column& column, size_t row) {
  const UInt128 magnitude = cell.decimal.magnitude<Unsigned>(value.data()) * cell.factor;
  column.set(row, DecimalFormat::is_negative(value.data()) ? -magnitude : magnitude);
}

void as_number(std::string_view value, Cell& cell, Column& column, size_t row) {
  cell.decimal.append_text(value.data(), column.heap());
  column.end_bytes(row);
}

// Each byte of a fraction holds two digits.
int64_t micros_of(uint64_t fraction, size_t size) {
  constexpr int64_t kUnits[] = {0, 10'000, 100, 1};
  return static_cast<int64_t>(fraction) * kUnits[size];
}

int64_t fraction_after(size_t whole, std::string_view value) {
  return micros_of(big_endian(value.substr(whole)), value.size() - whole);
}

void as_date(std::string_view value, Cell& /*cell*/, Column& column, size_t row) {
  const auto bits = static_cast<int>(little_endian(value));
  column.set(row, make_date({.year = bits >> 9, .month = bits >> 5 & 15, .day = bits & 31}));
}

void as_datetime(std::string_view value, Cell& /*cell*/, Column& column, size_t row) {
  const CivilTime time = unpack_date_time(big_endian(value.substr(0, 5)), fraction_after(5, value));
  column.set(row, make_timestamp(time.date, time.micros_of_day));
}

void set_instant(uint64_t seconds, int64_t fraction, Column& column, size_t row) {
  const int64_t micros = static_cast<int64_t>(seconds) * kMicrosPerSecond + fraction;
  column.set(row, micros == 0 ? kZeroDate : micros + kUnixEpochDays * kMicrosPerDay);
}

void as_timestamp(std::string_view value, Cell& /*cell*/, Column& column, size_t row) {
  set_instant(big_endian(value.substr(0, 4)), fraction_after(4, value), column, row);
}

// The clock and its fraction are one signed number, with the top bit inverted.
void as_time(std::string_view value, Cell& /*cell*/, Column& column, size_t row) {
  const int64_t whole = static_cast<int64_t>(big_endian(value)) - (int64_t{1} << (8 * value.size() - 1));
  const auto magnitude = static_cast<uint64_t>(std::abs(whole));
  const size_t size = value.size() - 3;
  const int64_t micros = unpack_clock(magnitude >> 8 * size) + micros_of(magnitude & ((1 << 8 * size) - 1), size);
  column.set(row, whole < 0 ? -micros : micros);
}

// Tables from before MySQL 5.6 keep times as the decimal numbers hhmmss and YYYYMMDDhhmmss.
int64_t clock_of_digits(int64_t digits) {
  return (digits / 10'000 * 3600 + digits / 100 % 100 * 60 + digits % 100) * kMicrosPerSecond;
}

void as_old_time(std::string_view value, Cell& /*cell*/, Column& column, size_t row) {
  constexpr int64_t kSign = 1 << 23;
  column.set(row, clock_of_digits((static_cast<int64_t>(little_endian(value)) ^ kSign) - kSign));
}

void as_old_datetime(std::string_view value, Cell& /*cell*/, Column& column, size_t row) {
  const uint64_t digits = little_endian(value);
  const auto day = static_cast<int>(digits / 1'000'000 % 100'000'000);
  column.set(row, make_timestamp({.year = day / 10'000, .month = day / 100 % 100, .day = day % 100},
                                 clock_of_digits(static_cast<int64_t>(digits % 1'000'000))));
}

void as_old_timestamp(std::string_view value, Cell& /*cell*/, Column& column, size_t row) {
  set_instant(little_endian(value), 0, column, row);
}

// With a fraction, MariaDB's old forms count in its last digit, highest byte first.
int64_t scaled_to_micros(std::string_view value, const Cell& cell) {
  return static_cast<int64_t>(big_endian(value) * static_cast<uint64_t>(kPowersOfTen[6 - cell.scale]));
}

void as_old_fine_time(std::string_view value, Cell& cell, Column& column, size_t row) {
  constexpr int64_t kZero = int64_t{839} * 3600 * kMicrosPerSecond;
  column.set(row, scaled_to_micros(value, cell) - kZero);
}

// Its years have 13 months, and its months 32 days.
void as_old_fine_datetime(std::string_view value, Cell& cell, Column& column, size_t row) {
  const int64_t micros = scaled_to_micros(value, cell) & INT64_MAX;
  const auto days = static_cast<int>(micros / kMicrosPerDay);
  column.set(row, make_timestamp({.year = days / 32 / 13 % 10'000, .month = days / 32 % 13, .day = days % 32},
                                 micros % kMicrosPerDay));
}

void as_old_fine_timestamp(std::string_view value, Cell& cell, Column& column, size_t row) {
  set_instant(big_endian(value.substr(0, 4)), scaled_to_micros(value.substr(4), cell), column, row);
}

void as_bytes(std::string_view value, Cell& /*cell*/, Column& column, size_t row) { column.set_bytes(row, value); }

void as_converted(std::string_view value, Cell& cell, Column& column, size_t row) {
  cell.charset->append(value, column.heap());
  column.end_bytes(row);
}

void as_padded_text(std::string_view value, Cell& cell, Column& column, size_t row) {
  if (cell.charset != nullptr) {
    cell.scratch.clear();
    cell.charset->append(value, cell.scratch);
    value = cell.scratch.view();
  }
  column.set_bytes(row, value.substr(0, value.find_last_not_of(' ') + 1));
}

// The log leaves out the zeros at the end of a BINARY.
std::string_view padded(std::string_view value, Cell& cell) {
  if (value.size() > cell.padded_size) malformed();
  cell.scratch.resize(cell.padded_size);
  std::fill(store_bytes(cell.scratch.data(), value), cell.scratch.data() + cell.padded_size, '\0');
  return cell.scratch.view();
}

void as_padded_bytes(std::string_view value, Cell& cell, Column& column, size_t row) {
  column.set_bytes(row, padded(value, cell));
}

void as_uuid(std::string_view value, Cell& cell, Column& column, size_t row) {
  column.set(row, load<Uuid>(padded(value, cell).data()));
}

char* write_inet4(char* out, std::string_view address) {
  const auto part = [&](size_t at) { return static_cast<uint8_t>(address[at]); };
  return fmt::format_to(out, "{}.{}.{}.{}", part(0), part(1), part(2), part(3));
}

// As MariaDB prints it: the first of the longest runs of zeros is left out, even if it is one group.
char* write_inet6(char* out, std::string_view address) {
  constexpr size_t kGroups = 8;
  const auto group = [&](size_t at) { return big_endian(address.substr(2 * at, 2)); };
  size_t gap = kGroups, gap_size = 0;
  for (size_t at = 0, run = 0; at < kGroups; ++at) {
    run = group(at) == 0 ? run + 1 : 0;
    if (run > gap_size) std::tie(gap, gap_size) = std::pair(at + 1 - run, run);
  }
  const bool holds_inet4 = gap == 0 && (gap_size == 6 || (gap_size == 5 && group(5) == 0xFFFF));
  for (size_t at = 0; at < kGroups; ++at) {
    if (at == gap) {
      out = store_bytes(out, at == 0 ? "::" : ":");
      at += gap_size - 1;
    } else if (at == 6 && holds_inet4) {
      return write_inet4(out, address.substr(12));
    } else {
      out = fmt::format_to(out, "{:x}{}", group(at), at + 1 < kGroups ? ":" : "");
    }
  }
  return out;
}

template <auto write>
void as_address(std::string_view value, Cell& cell, Column& column, size_t row) {
  column.heap().end_at(write(column.heap().room(48), padded(value, cell)));
  column.end_bytes(row);
}

void as_inflated(std::string_view value, Cell& cell, Column& column, size_t row) {
  cell.read_inflated(inflate_value(value, cell.scratch), cell, column, row);
}

void as_json(std::string_view value, Cell& /*cell*/, Column& column, size_t row) {
  append_json(JsonValue::of_document(value), column.heap());
  column.end_bytes(row);
}

const std::string& label_at(size_t index, Cell& cell) {
  if (index >= cell.labels.size()) [[unlikely]]
    throw Error(ErrorKind::failed, "a row has a label of an ENUM or a SET that the binlog has not told of");
  if (cell.doubtful[index]) [[unlikely]] {
    cell.mend_label(index, cell.labels[index]);
    cell.doubtful[index] = false;
  }
  return cell.labels[index];
}

void as_label(std::string_view value, Cell& cell, Column& column, size_t row) {
  const uint64_t number = little_endian(value);
  column.set_bytes(row, number == 0 ? std::string_view() : label_at(number - 1, cell));
}

void as_set(std::string_view value, Cell& cell, Column& column, size_t row) {
  Buffer& out = column.heap();
  const size_t start = out.size();
  for (uint64_t members = little_endian(value); members != 0; members &= members - 1) {
    if (out.size() > start) out.push(',');
    out.append(label_at(std::countr_zero(members), cell));
  }
  column.end_bytes(row);
}

template <typename Stored>
Read integer_reader(size_t width) {
  constexpr Read kReaders[] = {as_integer<1, Stored>, as_integer<2, Stored>, as_integer<3, Stored>,
                               as_integer<4, Stored>, as_integer<8, Stored>};
  return kReaders[std::min<size_t>(width, 5) - 1];
}

Read decimal_reader(Cell& cell, const Type& logged, const Type& wanted) {
  if (logged.bits != 0 || cell.precision != logged.precision || cell.scale != logged.scale) return nullptr;
  if (wanted.kind == Kind::number) return as_number;
  cell.factor = kPowersOfTen.at(wanted.scale - cell.scale);
  return cell.precision <= 19 ? as_decimal<uint64_t> : as_decimal<UInt128>;
}

Read fixed_string_reader(Cell& cell, const Field& logged) {
  const std::string& name = logged.native.name;
  if (name == "uuid" || name == "inet6" || name == "inet4") {
    cell.padded_size = name == "inet4" ? 4 : 16;
    if (name == "uuid") return as_uuid;
    return name == "inet4" ? as_address<write_inet4> : as_address<write_inet6>;
  }
  if (!logged.type.padded || logged.type.length > UINT8_MAX) return nullptr;
  cell.padded_size = logged.type.length;
  return logged.type.kind == Kind::text ? as_padded_text : as_padded_bytes;
}

Read reader_for(Cell& cell, const Field& logged, const Type& wanted) {
  using enum WireType;
  const Type& type = logged.type;
  const auto if_kind = [&](Kind kind, Read read) {
    return type.kind == kind && type.scale == cell.scale ? read : nullptr;
  };
  switch (cell.wire) {
    case int8:
    case int16:
    case int24:
    case int32:
    case int64:
      if (type.bits != 8 * static_cast<int>(cell.width)) return nullptr;
      cell.sign = type.is_unsigned ? 0 : uint64_t{1} << (type.bits - 1);
      return wanted.kind == Kind::decimal ? integer_reader<Int128>(cell.width) : integer_reader<int64_t>(cell.width);
    case bit:
      if (type.bits == 0) return nullptr;
      return wanted.kind == Kind::decimal ? as_bits<Int128> : as_bits<int64_t>;
    case year:
      return logged.limits.year ? as_year : nullptr;
    case float32:
      return if_kind(Kind::float32, as_float<float>);
    case float64:
      return if_kind(Kind::float64, as_float<double>);
    case decimal:
      return decimal_reader(cell, type, wanted);
    case date:
      return if_kind(Kind::date, as_date);
    case time:
      return if_kind(Kind::duration, as_time);
    case old_time:
      return if_kind(Kind::duration, cell.scale == 0 ? as_old_time : as_old_fine_time);
    case datetime:
      return if_kind(Kind::timestamp, as_datetime);
    case old_datetime:
      return if_kind(Kind::timestamp, cell.scale == 0 ? as_old_datetime : as_old_fine_datetime);
    case timestamp:
      return if_kind(Kind::instant, as_timestamp);
    case old_timestamp:
      return if_kind(Kind::instant, cell.scale == 0 ? as_old_timestamp : as_old_fine_timestamp);
    case json:
      return if_kind(Kind::json, as_json);
    case vector:
      return if_kind(Kind::vector, as_bytes);
    case label:
    case set:
      if (type.labels.empty() || type.is_set != (cell.wire == set)) return nullptr;
      return type.is_set ? as_set : as_label;
    case string:
      return fixed_string_reader(cell, logged);
    default:
      if ((type.kind != Kind::text && type.kind != Kind::binary) || !type.labels.empty()) return nullptr;
      cell.read_inflated = cell.charset != nullptr ? as_converted : as_bytes;
      return cell.wire == compressed_blob || cell.wire == compressed_varchar ? as_inflated : cell.read_inflated;
  }
}

}  // namespace

bool choose_reader(Cell& cell, const Field& logged, const Field& wanted, Charset* charset) {
  cell.charset = charset;
  cell.labels = logged.type.labels;
  for (const std::string& label : cell.labels) cell.doubtful.push_back(label.contains('?'));
  cell.read = reader_for(cell, logged, wanted.type);
  return cell.read != nullptr;
}

}  // namespace penstock::binlog
