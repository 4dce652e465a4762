#include "connectors/odbc/parameter.h"

#include <simdutf.h>

#include <algorithm>
#include <bit>

#include "connectors/odbc/types.h"
#include "core/calendar.h"
#include "core/cast.h"
#include "core/time_text.h"
#include "core/value_text.h"

namespace penstock::odbc {
namespace {

constexpr size_t kLongestPlainBytes = 8000;  // of a marker that is not of a long type
constexpr size_t kLeastWidth = 32;

SQLSMALLINT parameter_type_of(Kind kind) {
  if (!has_date(kind)) return c_type_of(kind);
  return kind == Kind::date ? SQL_C_TYPE_DATE : SQL_C_TYPE_TIMESTAMP;
}

size_t fixed_width_of(SQLSMALLINT c_type) {
  switch (c_type) {
    case SQL_C_BIT:
      return 1;
    case SQL_C_FLOAT:
      return sizeof(float);
    case SQL_C_SBIGINT:
    case SQL_C_DOUBLE:
      return sizeof(double);
    case SQL_C_TYPE_DATE:
      return sizeof(SQL_DATE_STRUCT);
    case SQL_C_TYPE_TIMESTAMP:
      return sizeof(SQL_TIMESTAMP_STRUCT);
    default:
      return kMaxTimeText + 1;
  }
}

SQL_DATE_STRUCT date_of(CivilDate date) {
  return {static_cast<SQLSMALLINT>(date.year), static_cast<SQLUSMALLINT>(date.month),
          static_cast<SQLUSMALLINT>(date.day)};
}

SQL_TIMESTAMP_STRUCT timestamp_of(int64_t micros) {
  const CivilTime time = split_timestamp(micros);
  const SQL_DATE_STRUCT date = date_of(time.date);
  const int64_t seconds = time.micros_of_day / kMicrosPerSecond;
  return {.year = date.year,
          .month = date.month,
          .day = date.day,
          .hour = static_cast<SQLUSMALLINT>(seconds / 3600),
          .minute = static_cast<SQLUSMALLINT>(seconds / 60 % 60),
          .second = static_cast<SQLUSMALLINT>(seconds % 60),
          .fraction = static_cast<SQLUINTEGER>(time.micros_of_day % kMicrosPerSecond * 1000)};
}

}  // namespace

Parameter::Parameter(const Product& product, Field field)
    : product_(product),
      field_(std::move(field)),
      rule_(rule_of(product, field_)),
      c_type_(parameter_type_of(field_.type.kind)),
      unit_(c_type_ == SQL_C_WCHAR ? 2 : 1),
      fixed_width_(fixed_width_of(c_type_)) {
  if (field_.native.charset.empty()) return;
  iconv_t opened = iconv_open(field_.native.charset.c_str(), "UTF-8");
  if (std::bit_cast<intptr_t>(opened) != -1) charset_.reset(opened);
}

bool Parameter::reserve(size_t rows, size_t width) {
  const bool is_fixed = layout_of(field_.type.kind) != Layout::bytes;
  // Slots that a long value has widened shrink again, or every array after it would be as large.
  const bool is_wasteful = !is_fixed && rows * width_ > (size_t{1} << 20) && width_ > 4 * std::max(width, kLeastWidth);
  if (rows <= lengths_.size() && width <= width_ && !is_wasteful) return false;
  width_ = is_fixed ? fixed_width_ : std::max(width > kLongestPlainBytes ? width : std::bit_ceil(width), kLeastWidth);
  lengths_.resize(rows);
  slots_ = {};
  slots_.resize(rows * width_);
  return true;
}

template <typename Encode>
void Parameter::encode(const Column& column, size_t begin, size_t end, Encode value) {
  char* slot = slots_.data();
  for (size_t row = begin; row < end; ++row, slot += width_)
    lengths_[row - begin] = column.is_null(row) ? SQL_NULL_DATA : value(slot, row) - slot;
}

void Parameter::set(const Column& column, size_t begin, size_t end) {
  check(column, begin, end);
  const auto as_words = [&](auto convert) {
    encode(column, begin, end, [&](char* slot, size_t row) { return store(slot, convert(column.get<int64_t>(row))); });
  };
  switch (c_type_) {
    case SQL_C_BIT:
      return as_words([](int64_t value) { return static_cast<uint8_t>(value); });
    case SQL_C_SBIGINT:
    case SQL_C_DOUBLE:
      return as_words(std::identity());
    case SQL_C_FLOAT:
      return as_words([](int64_t bits) { return static_cast<float>(std::bit_cast<double>(bits)); });
    case SQL_C_TYPE_DATE:
      return as_words([](int64_t days) { return date_of(civil_from_days(days)); });
    case SQL_C_TYPE_TIMESTAMP:
      return as_words(timestamp_of);
    case SQL_C_BINARY:
      return encode(column, begin, end, [&](char* slot, size_t row) { return store_bytes(slot, column.bytes(row)); });
    case SQL_C_WCHAR:
      return encode(column, begin, end, [&](char* slot, size_t row) {
        const std::string_view text = column.bytes(row);
        auto* units = reinterpret_cast<char16_t*>(slot);
        const size_t count = simdutf::convert_valid_utf8_to_utf16(text.data(), text.size(), units);
        units[count] = 0;
        return slot + 2 * count;
      });
    default:
      return encode(column, begin, end, [&, format = formatter_for(field_.type.kind)](char* slot, size_t row) {
        text_.clear();
        format(field_.type, column, row, text_);
        char* const last = store_bytes(slot, text_.view());
        *last = '\0';
        return last;
      });
  }
}

void Parameter::check(const Column& column, size_t begin, size_t end) const {
  const Kind kind = field_.type.kind;
  if (rule_.holds == nullptr && field_.native.charset.empty() && kind != Kind::number &&
      (product_.stores_empty || kind != Kind::binary))
    return;
  for (size_t row = begin; row < end; ++row) {
    const char* problem = column.is_null(row) ? nullptr : problem_with(column, row);
    if (problem == nullptr) continue;
    throw Error(ErrorKind::data, value_fault(field_.type, column, row, problem, field_).reason)
        .column(field_.name)
        .row(row - begin);
  }
}

const char* Parameter::problem_with(const Column& column, size_t row) const {
  if (rule_.holds != nullptr) return rule_.holds(column.get<int64_t>(row)) ? nullptr : "would be rounded";
  const std::string_view bytes = column.bytes(row);
  if (field_.type.kind == Kind::binary)
    return bytes.empty() ? "is empty, which the target would store as NULL" : nullptr;
  if (field_.type.kind != Kind::number)
    return has_characters(bytes) ? nullptr : "has a character that the column's character set is not known to hold";
  return would_round(product_, field_, bytes) ? "would be rounded" : nullptr;
}

// The server would store a question mark, and say nothing.
bool Parameter::has_characters(std::string_view text) const {
  if (simdutf::validate_ascii(text.data(), text.size())) return true;
  if (!charset_) return false;
  std::string from(text), to(4 * text.size() + 8, '\0');
  char *in = from.data(), *out = to.data();
  size_t left = from.size(), room = to.size();
  return iconv(charset_.get(), &in, &left, &out, &room) == 0;
}

std::pair<SQLSMALLINT, SQLULEN> Parameter::sql_type() const {
  const Type& type = field_.type;
  const auto string = [&](SQLSMALLINT plain, SQLSMALLINT long_type) -> std::pair<SQLSMALLINT, SQLULEN> {
    if (product_.writing.has_unsized_markers)
      return {plain, width_ > kLongestPlainBytes ? 0 : kLongestPlainBytes / unit_};
    if (type.length == 0) return {long_type, width_ / unit_};
    return {plain, std::min(width_ / unit_, unit_ * static_cast<size_t>(type.length))};  // a character may be two units
  };
  switch (type.kind) {
    case Kind::boolean:
      return {SQL_BIT, 1};
    case Kind::integer:
      return {SQL_BIGINT, 19};
    case Kind::float32:
      return {SQL_REAL, 7};
    case Kind::float64:
      return {SQL_DOUBLE, 15};
    case Kind::decimal:
      return {SQL_DECIMAL, type.precision};
    case Kind::date:
      return {SQL_TYPE_DATE, 10};
    case Kind::timestamp:
    case Kind::instant:
      return {SQL_TYPE_TIMESTAMP, type.scale == 0 ? 19 : 20 + type.scale};
    case Kind::binary:
      return string(SQL_VARBINARY, SQL_LONGVARBINARY);
    case Kind::text:
    case Kind::json:
      return string(SQL_WVARCHAR, SQL_WLONGVARCHAR);
    default:
      return {SQL_VARCHAR, width_};
  }
}

SQLRETURN Parameter::bind(SQLHSTMT statement, size_t marker, size_t row) {
  const auto [type, size] = sql_type();
  const bool has_digits = type == SQL_DECIMAL || type == SQL_TYPE_TIMESTAMP;
  return SQLBindParameter(statement, static_cast<SQLUSMALLINT>(marker + 1), SQL_PARAM_INPUT, c_type_, type, size,
                          static_cast<SQLSMALLINT>(has_digits ? field_.type.scale : 0), slots_.data() + row * width_,
                          static_cast<SQLLEN>(width_), &lengths_[row]);
}

}  // namespace penstock::odbc
