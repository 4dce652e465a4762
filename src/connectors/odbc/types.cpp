#include "connectors/odbc/types.h"

#include <algorithm>
#include <bit>

#include "core/calendar.h"
#include "core/number_text.h"
#include "core/strings.h"

namespace penstock::odbc {
namespace {

// What a field keeps in NativeType::id.
struct Notes {
  uint8_t rule;  // its place among the product's, counted from 1
  bool is_identity;
  uint8_t significant_digits;  // as the catalog gave them
  int8_t odd_scale;            // one that no Type has: below zero, or above the precision
};

Notes notes_of(const Field& field) { return std::bit_cast<Notes>(field.native.id); }

template <typename Change>
void change_notes(Field& field, Change change) {
  Notes notes = notes_of(field);
  change(notes);
  field.native.id = std::bit_cast<uint32_t>(notes);
}

// Oracle's. Its driver gives -127 for a number without a scale.
constexpr int kLeastScale = -84, kMostScale = 127;
constexpr int64_t kLongestSized = 10'485'760;  // drivers give a huge size, or none, for a type without a limit
constexpr int kMicrosecondDigits = 6;

// "TIMESTAMP(6) WITH TIME ZONE" is "timestamp with time zone", and "int identity" is "int".
std::string plain_name(std::string_view name) {
  std::string plain;
  int depth = 0;
  for (const char c : lower(name)) {
    depth += c == '(' ? 1 : 0;
    if (depth == 0) plain += c;
    depth -= c == ')' ? 1 : 0;
  }
  constexpr std::string_view kIdentity = " identity";
  return plain.ends_with(kIdentity) ? plain.substr(0, plain.size() - kIdentity.size()) : plain;
}

Type sized(Kind kind, int64_t size, bool padded) {
  const int64_t length = size > 0 && size <= kLongestSized ? size : 0;
  return {.kind = kind, .length = length, .padded = padded && length > 0};
}

Type type_of(const DriverType& type) {
  const int digits = std::clamp(type.digits, 0, kMicrosecondDigits);
  switch (type.code) {
    case SQL_BIT:
      return Type::of(Kind::boolean);
    case SQL_TINYINT:
    case SQL_SMALLINT:
      return Type::integer(16);
    case SQL_INTEGER:
      return Type::integer(32);
    case SQL_BIGINT:
      return Type::integer(64);
    case SQL_REAL:
      return Type::of(Kind::float32);
    case SQL_FLOAT:
    case SQL_DOUBLE:
      return Type::of(Kind::float64);
    case SQL_DECIMAL:
    case SQL_NUMERIC:
      return type.size > 0 && type.size <= 1000 && type.digits >= 0 && type.digits <= type.size
                 ? Type::decimal(static_cast<int>(type.size), type.digits)
                 : Type::of(Kind::number);
    case SQL_CHAR:
    case SQL_WCHAR:
    case SQL_VARCHAR:
    case SQL_WVARCHAR:
      return sized(Kind::text, type.size, type.code == SQL_CHAR || type.code == SQL_WCHAR);
    case SQL_BINARY:
    case SQL_VARBINARY:
      return sized(Kind::binary, type.size, type.code == SQL_BINARY);
    case SQL_LONGVARBINARY:
      return Type::of(Kind::binary);
    case SQL_GUID:
      return Type::of(Kind::uuid);
    case SQL_TYPE_DATE:
      return Type::of(Kind::date);
    case SQL_TYPE_TIME:
      return Type::temporal(Kind::time, digits);
    case SQL_TYPE_TIMESTAMP:
      return Type::temporal(Kind::timestamp, digits);
    default:
      return Type::text();
  }
}

// The years of ODBC's structures.
void limit_years(Field& field) {
  const int64_t unit = field.type.kind == Kind::date ? 1 : kMicrosPerDay;
  field.limits.min = std::max(field.limits.min, days_from_civil({.year = 1, .month = 1, .day = 1}) * unit);
  field.limits.max = days_from_civil({.year = 10'000, .month = 1, .day = 1}) * unit - 1;
}

}  // namespace

Field field_of(const Product& product, const DriverType& type) {
  Field field{.type = type_of(type), .native = {.family = "odbc", .name = type.name}};
  field.limits = {.non_finite = false, .decimal_nan = false, .nul = product.stores_nul, .empty = product.stores_empty};
  const auto rule = std::ranges::find(product.types, plain_name(type.name), &TypeRule::name);
  if (rule != product.types.end()) {
    change_notes(field, [&](Notes& notes) { notes.rule = static_cast<uint8_t>(rule - product.types.begin() + 1); });
    if (field.type.kind == Kind::text) field.type.scale = std::clamp(type.digits, 0, kMicrosecondDigits);
    if (rule->describe != nullptr) rule->describe(field);
    if (field.type.kind == Kind::text) field.type.scale = 0;
  }
  const bool has_odd_scale = (type.code == SQL_DECIMAL || type.code == SQL_NUMERIC) && type.size > 0 &&
                             (type.digits < 0 || type.digits > type.size);
  if (has_odd_scale && type.digits >= kLeastScale && type.digits <= kMostScale)
    change_notes(field, [&](Notes& notes) { notes.odd_scale = static_cast<int8_t>(type.digits); });
  if (has_date(field.type.kind)) limit_years(field);
  // Unlike any source's, so that the engine asks for text keys to be compared exactly.
  if (field.type.kind == Kind::text && !product.compares_text_exactly) field.native.collation = product.system;
  return field;
}

const TypeRule& rule_of(const Product& product, const Field& field) {
  static constexpr TypeRule kNone;
  const size_t place = notes_of(field).rule;
  return place == 0 ? kNone : product.types[place - 1];
}

bool is_identity(const Field& field) { return notes_of(field).is_identity; }

void mark_as_identity(Field& field) {
  change_notes(field, [](Notes& notes) { notes.is_identity = true; });
  field.has_default = true;
}

void set_digits(Field& field, int digits) {
  if (field.type.kind == Kind::number) {
    change_notes(field, [&](Notes& notes) { notes.significant_digits = static_cast<uint8_t>(digits); });
  } else if (field.type.kind != Kind::date && !is_numeric(field.type.kind)) {
    field.type.scale = std::min(digits, Type::of(field.type.kind).scale);
  }
}

bool would_round(const Product& product, const Field& field, std::string_view number) {
  const Notes notes = notes_of(field);
  const int most =
      notes.significant_digits != 0 ? notes.significant_digits : rule_of(product, field).significant_digits;
  const Numeral::Span span = Numeral::read(number).value_or(Numeral()).span();
  const int64_t digits = span.above - span.last;
  return (most != 0 && digits > most) || (notes.odd_scale != 0 && digits != 0 && span.last < -notes.odd_scale);
}

SQLSMALLINT c_type_of(Kind kind) {
  switch (kind) {
    case Kind::boolean:
      return SQL_C_BIT;
    case Kind::integer:
      return SQL_C_SBIGINT;
    case Kind::float32:
      return SQL_C_FLOAT;
    case Kind::float64:
      return SQL_C_DOUBLE;
    case Kind::binary:
      return SQL_C_BINARY;
    case Kind::text:
    case Kind::json:
      return SQL_C_WCHAR;
    default:
      return SQL_C_CHAR;
  }
}

}  // namespace penstock::odbc
