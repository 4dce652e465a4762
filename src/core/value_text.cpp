#include "core/value_text.h"

#include <fmt/format.h>
#include <algorithm>
#include <charconv>
#include <cmath>
#include <utility>

#include "core/number_text.h"
#include "core/strings.h"
#include "core/time_text.h"
#include "core/vectors.h"

namespace penstock {
namespace {

constexpr const char* kOutOfRange = "is out of range";

template <typename Stored, auto write>
void format_with(const Type& /*type*/, const Column& column, size_t row, Buffer& out) {
  out.end_at(write(out.room(kMaxTimeText), column.get<Stored>(row)));
}

char* write_boolean(char* out, int64_t value) { return store_bytes(out, value != 0 ? "true" : "false"); }
char* write_float32(char* out, double value) { return write_float(out, static_cast<float>(value)); }
char* write_float64(char* out, double value) { return write_float(out, value); }
char* write_wall_clock(char* out, int64_t value) { return write_timestamp(out, value); }
char* write_instant(char* out, int64_t value) { return write_timestamp(out, value, "+00"); }

char* write_uuid(char* out, Uuid uuid) {
  constexpr std::string_view kDigits = "0123456789abcdef";
  for (size_t i = 0; i < sizeof uuid; ++i) {
    if (i == 4 || i == 6 || i == 8 || i == 10) *out++ = '-';
    *out++ = kDigits[uuid.bytes[i] >> 4];
    *out++ = kDigits[uuid.bytes[i] & 15];
  }
  return out;
}

void format_decimal(const Type& type, const Column& column, size_t row, Buffer& out) {
  out.end_at(write_decimal(out.room(kMaxNumberText), column.get<Int128>(row), type.scale));
}

void format_bytes(const Type& /*type*/, const Column& column, size_t row, Buffer& out) {
  out.append(column.bytes(row));
}

const char* parse_boolean(const Type& /*type*/, std::string_view text, Column& column, size_t row) {
  const auto is_one_of = [word = trim(text)](std::initializer_list<std::string_view> words) {
    return std::ranges::any_of(words, [&](std::string_view each) { return equals_ignoring_case(word, each); });
  };
  const bool yes = is_one_of({"1", "true", "t", "yes", "y"});
  if (!yes && !is_one_of({"0", "false", "f", "no", "n"})) return "is neither true nor false";
  column.set<int64_t>(row, yes ? 1 : 0);
  return nullptr;
}

const char* parse_integer(const Type& /*type*/, std::string_view text, Column& column, size_t row) {
  int64_t plain = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), plain);
  if (error != std::errc() || end != text.data() + text.size()) {
    Int128 value = 0;
    if (const char* problem = read_decimal(text, 0, value)) return problem;
    plain = static_cast<int64_t>(value);
    if (plain != value) return kOutOfRange;
  }
  column.set(row, plain);
  return nullptr;
}

template <typename Float>
const char* parse_float(const Type& /*type*/, std::string_view text, Column& column, size_t row) {
  Float value = 0;
  if (const char* problem = read_float(text, value)) return problem;
  column.set<double>(row, value);
  return nullptr;
}

const char* parse_decimal(const Type& type, std::string_view text, Column& column, size_t row) {
  Int128 value = 0;
  if (const char* problem = read_decimal(text, type.scale, value)) return problem;
  column.set(row, value);
  return nullptr;
}

const char* parse_number(const Type& /*type*/, std::string_view text, Column& column, size_t row) {
  if (const auto numeral = Numeral::read(text)) {
    numeral->append_plain(column.heap());
  } else if (const auto special = read_non_finite(text)) {
    column.heap().end_at(write_float(column.heap().room(kMaxNumberText), *special));
  } else {
    return "is not a number";
  }
  column.end_bytes(row);
  return nullptr;
}

const char* parse_binary(const Type& /*type*/, std::string_view text, Column& column, size_t row) {
  column.set_bytes(row, text);
  return nullptr;
}

const char* parse_text(const Type& type, std::string_view text, Column& column, size_t row) {
  return is_utf8(text) ? parse_binary(type, text, column, row) : "is not UTF-8 text";
}

const char* parse_uuid(const Type& /*type*/, std::string_view text, Column& column, size_t row) {
  constexpr const char* kProblem = "is not a UUID";
  if (text.size() != 32 && text.size() != 36) return kProblem;
  Uuid uuid{};
  const char* next = text.data();
  for (size_t i = 0; i < sizeof uuid; ++i, next += 2) {
    if (text.size() == 36 && (i == 4 || i == 6 || i == 8 || i == 10) && *next++ != '-') return kProblem;
    if (std::from_chars(next, next + 2, uuid.bytes[i], 16).ptr != next + 2) return kProblem;
  }
  column.set(row, uuid);
  return nullptr;
}

const char* parse_date_time(const Type& type, std::string_view text, Column& column, size_t row) {
  // PostgreSQL's last instant falls on this day in zones to the east.
  constexpr int64_t kLastTimestampDay = days_from_civil({.year = 294'277, .month = 1, .day = 1});
  constexpr int64_t kFirstYear = -250'000;
  const auto read = DateTimeText::read(text);
  if (!read) return "is not a date written year first";
  const auto [date, micros] = read->time;
  int64_t value = read->infinity;
  if (value == 0) {
    if (!is_valid(date)) return "is not in the calendar";
    if (read->too_fine) return "would be rounded";
    if (read->offset != 0 && type.kind != Kind::instant) return "would lose its time zone";
    if (type.kind == Kind::date && micros != 0) return "would lose its time of day";
    if (date.year < kFirstYear || (type.kind != Kind::date && make_date(date) > kLastTimestampDay)) return kOutOfRange;
    value = type.kind == Kind::date ? make_date(date) : make_timestamp(date, micros) - read->offset;
  }
  column.set(row, value);
  return nullptr;
}

const char* parse_interval(const Type& /*type*/, std::string_view text, Column& column, size_t row) {
  const auto interval = read_interval(text);
  if (!interval) return "is not an interval of whole microseconds";
  column.set(row, *interval);
  return nullptr;
}

const char* parse_clock(const Type& /*type*/, std::string_view text, Column& column, size_t row) {
  const auto interval = read_interval(text);
  if (!interval) return "is not a time in whole microseconds";
  const Int128 micros = Int128{interval->days} * kMicrosPerDay + interval->micros;
  if (interval->months != 0 || micros != static_cast<int64_t>(micros)) return kOutOfRange;
  column.set(row, static_cast<int64_t>(micros));
  return nullptr;
}

struct TextCodec {
  Formatter format;
  Parser parse;
};

TextCodec codec_for(Kind kind) {
  switch (kind) {
    case Kind::boolean:
      return {format_with<int64_t, write_boolean>, parse_boolean};
    case Kind::integer:
      return {format_with<int64_t, write_integer>, parse_integer};
    case Kind::float32:
      return {format_with<double, write_float32>, parse_float<float>};
    case Kind::float64:
      return {format_with<double, write_float64>, parse_float<double>};
    case Kind::decimal:
      return {format_decimal, parse_decimal};
    case Kind::number:
      return {format_bytes, parse_number};
    case Kind::text:
    case Kind::json:
      return {format_bytes, parse_text};
    case Kind::binary:
      return {format_bytes, parse_binary};
    case Kind::uuid:
      return {format_with<Uuid, write_uuid>, parse_uuid};
    case Kind::date:
      return {format_with<int64_t, write_date>, parse_date_time};
    case Kind::time:
    case Kind::duration:
      return {format_with<int64_t, write_clock>, parse_clock};
    case Kind::interval:
      return {format_with<Interval, write_interval>, parse_interval};
    case Kind::timestamp:
      return {format_with<int64_t, write_wall_clock>, parse_date_time};
    case Kind::instant:
      return {format_with<int64_t, write_instant>, parse_date_time};
    case Kind::vector:
      return {format_vector, parse_vector};
  }
  std::unreachable();
}

}  // namespace

Formatter formatter_for(Kind kind) { return codec_for(kind).format; }

Parser parser_for(Kind kind) { return codec_for(kind).parse; }

std::string value_string(const Type& type, const Column& column, size_t row) {
  if (type.kind == Kind::binary) return to_hex(column.bytes(row));
  Buffer text;
  formatter_for(type.kind)(type, column, row, text);
  return std::string(text.view());
}

std::string file_text(const Type& type, const Column& column, size_t row) {
  return (type.kind == Kind::binary ? "\\x" : "") + value_string(type, column, row);
}

std::string display_value(const Type& type, const Column& column, size_t row) {
  constexpr size_t kShown = 60;
  if (column.is_null(row)) return "NULL";
  if (column.layout() != Layout::bytes) return value_string(type, column, row);
  if (type.kind == Kind::vector) {
    const std::string text = value_string(type, column, row);
    return text.size() > kShown ? text.substr(0, kShown) + "..." : text;
  }
  const std::string_view whole = column.bytes(row);
  const bool binary = type.kind == Kind::binary || !is_utf8(whole);
  const std::string_view shown = binary ? whole.substr(0, kShown / 2) : first_characters(whole, kShown);
  const char* more = shown.size() < whole.size() ? "..." : "";
  if (binary) return "0x" + to_hex(shown) + more;
  if (type.kind == Kind::number) return std::string(shown) + more;
  return "'" + printable(shown) + more + "'";
}

}  // namespace penstock
