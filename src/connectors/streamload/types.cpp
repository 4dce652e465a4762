#include "connectors/streamload/types.h"

#include <fmt/format.h>
#include <map>

#include "connectors/mysql/types.h"
#include "core/calendar.h"
#include "core/strings.h"
#include "sql/create_table.h"

namespace penstock::streamload {
namespace {

constexpr uint32_t kModelBits = 0xFF;
constexpr uint32_t kAutoIncrement = 0x100;
constexpr int kLargeIntDigits = 39;

void set_temporal(Field& field, Kind kind, int digits) {
  const int64_t unit = kind == Kind::date ? 1 : kMicrosPerDay;
  field.type = Type::temporal(kind, digits);
  field.limits.min = days_from_civil({.year = 0, .month = 1, .day = 1}) * unit;
  field.limits.max = days_from_civil({.year = 10'000, .month = 1, .day = 1}) * unit - 1;
}

// The engine then checks each element, which the server would round or make NULL.
void set_element(Field& field, const Field& element) {
  if (!is_numeric(element.type.kind) && (element.type.kind != Kind::text || element.native.name.contains('<'))) return;
  field.nesting = Nesting::json_array;
  field.members = {element};
}

std::string result_type(const MYSQL_FIELD& wire) {
  switch (wire.type) {
    case MYSQL_TYPE_TINY:
    case MYSQL_TYPE_SHORT:
      return "smallint";
    case MYSQL_TYPE_LONG:
      return "int";
    case MYSQL_TYPE_LONGLONG:
      return "bigint";
    case MYSQL_TYPE_FLOAT:
      return "float";
    case MYSQL_TYPE_DOUBLE:
      return "double";
    case MYSQL_TYPE_DECIMAL:
    case MYSQL_TYPE_NEWDECIMAL:
      return fmt::format("decimal({},{})", kMaxDecimalDigits, std::min<unsigned>(wire.decimals, kMaxDecimalDigits));
    case MYSQL_TYPE_DATE:
      return "date";
    case MYSQL_TYPE_DATETIME:
      return "datetime(6)";
    case MYSQL_TYPE_JSON:
      return "json";
    default:
      return mysql::is_binary_string(wire) ? "varbinary" : "string";
  }
}

}  // namespace

Field field_from_catalog(std::string name, std::string_view column_type, const Product& product) {
  static const std::map<std::string_view, int> kIntegerBits = {
      {"tinyint", 8}, {"smallint", 16}, {"int", 32}, {"bigint", 64}};

  const std::string spelled = lower(column_type);
  const std::string_view base = std::string_view(spelled).substr(0, spelled.find_first_of("(< "));
  const std::string_view rest = std::string_view(spelled).substr(base.size());
  const bool sized = rest.starts_with('(');
  const auto size = static_cast<int>(sized ? to_integer(rest.substr(1)) : 0);
  const auto scale = static_cast<int>(rest.contains(',') ? to_integer(trim(rest.substr(rest.find(',') + 1))) : 0);

  Field field{.name = std::move(name), .native = {.family = "streamload", .name = spelled, .charset = "utf8"}};
  field.limits.non_finite = field.limits.decimal_nan = false;
  if (base == "boolean" || spelled == "tinyint(1)") {
    field.type = Type::of(Kind::boolean);
    field.native.name = "boolean";
  } else if (base == "largeint" || (base == "bigint" && rest.ends_with("unsigned"))) {
    field.type = Type::decimal(kLargeIntDigits, 0);
    field.native.name = "largeint";
  } else if (const auto bits = kIntegerBits.find(base); bits != kIntegerBits.end()) {
    field.type = Type::integer(bits->second);
  } else if (base.starts_with("decimal")) {
    field.type = sized ? Type::decimal(size, scale) : Type::of(Kind::number);
  } else if (base == "float" || base == "double") {
    field.type = Type::of(base == "float" ? Kind::float32 : Kind::float64);
  } else if (base.starts_with("datetime")) {
    set_temporal(field, Kind::timestamp, sized ? size : product.datetime_digits);
  } else if (base.starts_with("date")) {
    set_temporal(field, Kind::date, 0);
  } else if (base.ends_with("binary")) {
    field.type = {.kind = Kind::binary, .length = std::max(size, 0)};
  } else if (base.starts_with("json") || base == "variant" || base == "array") {
    field.type = Type::of(Kind::json);
    field.limits.json_as_doubles = base != "array";
    field.limits.json_repeated_keys = false;
    field.limits.json_unchecked = true;
    if (rest.starts_with('<')) set_element(field, field_from_catalog("", rest.substr(1, rest.size() - 2), product));
  } else {  // the other types travel as the server spells them
    field.type = Type::text(base.ends_with("char") ? std::max(size, 0) : 0);
    field.limits.max_bytes = field.type.length;
    field.limits.nul = base != "char";  // it pads with them
  }
  return field;
}

Field field_from_result(const MYSQL_FIELD& wire, const Product& product) {
  return field_from_catalog({wire.name, wire.name_length}, result_type(wire), product);
}

void read_hex_mark(Field& field) {
  if (!holds_hex(field)) return;
  field.type = {.kind = Kind::binary, .length = field.limits.max_bytes / 2};
  field.limits.max_bytes = 0;
}

bool is_varbinary(const Field& field) {
  return field.type.kind == Kind::binary && field.native.name.contains("binary");
}

void set_model(Table& table, Model model) { table.fields.front().native.id |= static_cast<uint32_t>(model); }

Model model_of(const Table& table) { return static_cast<Model>(table.fields.front().native.id & kModelBits); }

void set_auto_increment(Field& field) { field.native.id |= kAutoIncrement; }

bool is_auto_increment(const Field& field) { return (field.native.id & kAutoIncrement) != 0; }

}  // namespace penstock::streamload
