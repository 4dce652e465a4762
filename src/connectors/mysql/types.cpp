#include "connectors/mysql/types.h"

#include <fmt/format.h>
#include <algorithm>
#include <map>

#include "connectors/mysql/escapes.h"
#include "core/calendar.h"
#include "core/strings.h"

namespace penstock::mysql {
namespace {

constexpr unsigned kBinaryCharset = 63;
constexpr int kVectorType = 242;

// The labels of "enum('a','it''s')".
Names read_labels(std::string_view text) {
  Names labels;
  for (size_t at = text.find('\''); at != std::string_view::npos; at = text.find('\'', at + 1)) {
    std::string& label = labels.emplace_back();
    for (++at; at + 1 < text.size() && (text[at] != '\'' || text[at + 1] == '\''); ++at) {
      if (text[at] == '\\') {
        label += unescape(text[++at]);
      } else {
        label += text[text[at] == '\'' ? ++at : at];
      }
    }
  }
  return labels;
}

void set_temporal(Field& field, std::string_view base, int scale) {
  Limits& limits = field.limits;
  if (base == "time") {
    field.type = Type::temporal(Kind::duration, scale);
    limits.max = (839 * 3600 - 1) * kMicrosPerSecond + 999'999;
    limits.min = -limits.max;
    return;
  }
  limits.invalid_dates = true;
  if (base == "timestamp") {
    field.type = Type::temporal(Kind::instant, scale);
    limits.min = kUnixEpochDays * kMicrosPerDay + kMicrosPerSecond;
    limits.max = kUnixEpochDays * kMicrosPerDay + kTimestampSpan - 1;
    return;
  }
  field.type = Type::temporal(base == "date" ? Kind::date : Kind::timestamp, scale);
  const int64_t unit = base == "date" ? 1 : kMicrosPerDay;
  limits.min = days_from_civil({.year = 0, .month = 1, .day = 1}) * unit;
  limits.max = days_from_civil({.year = 10'000, .month = 1, .day = 1}) * unit - 1;
}

std::string result_type(const MYSQL_FIELD& wire, int bytes_per_character) {
  const char* sign = (wire.flags & UNSIGNED_FLAG) != 0 ? " unsigned" : "";
  const unsigned digits = std::min(wire.decimals, 6U);
  switch (static_cast<int>(wire.type)) {
    case MYSQL_TYPE_TINY:
      return fmt::format("tinyint{}", sign);
    case MYSQL_TYPE_SHORT:
      return fmt::format("smallint{}", sign);
    case MYSQL_TYPE_INT24:
    case MYSQL_TYPE_LONG:
      return fmt::format("int{}", sign);
    case MYSQL_TYPE_LONGLONG:
      return fmt::format("bigint{}", sign);
    case MYSQL_TYPE_YEAR:
      return "year";
    case MYSQL_TYPE_BIT:
      return fmt::format("bit({})", std::clamp(wire.length, 1UL, 64UL));
    case MYSQL_TYPE_FLOAT:
      return "float";
    case MYSQL_TYPE_DOUBLE:
      return "double";
    case MYSQL_TYPE_DECIMAL:
    case MYSQL_TYPE_NEWDECIMAL: {
      const auto precision = static_cast<int64_t>(wire.length) - (wire.decimals > 0 ? 1 : 0) - (*sign == '\0' ? 1 : 0);
      return fmt::format("decimal({},{})", std::clamp<int64_t>(precision, std::max(wire.decimals, 1U), 65),
                         wire.decimals);
    }
    case MYSQL_TYPE_DATE:
    case MYSQL_TYPE_NEWDATE:
      return "date";
    case MYSQL_TYPE_TIME:
      return fmt::format("time({})", digits);
    case MYSQL_TYPE_DATETIME:
      return fmt::format("datetime({})", digits);
    case MYSQL_TYPE_TIMESTAMP:
      return fmt::format("timestamp({})", digits);
    case MYSQL_TYPE_JSON:
      return "json";
    case MYSQL_TYPE_GEOMETRY:
      return "geometry";
    case MYSQL_TYPE_NULL:
      return "longtext";
    case MYSQL_TYPE_VAR_STRING:
    case MYSQL_TYPE_STRING:
      // Only a real column's length can be trusted.
      if (wire.org_name_length != 0 && wire.length != 0) {
        return fmt::format("{}({})", is_binary_string(wire) ? "varbinary" : "varchar",
                           wire.length / bytes_per_character);
      }
      [[fallthrough]];
    default:
      return is_binary_string(wire) ? "longblob" : "longtext";
  }
}

}  // namespace

Field field_from_catalog(std::string name, const std::string& column_type, const std::string& charset) {
  static const std::map<std::string_view, int> kIntegerBits = {
      {"tinyint", 8}, {"smallint", 16}, {"mediumint", 24}, {"int", 32}, {"bigint", 64}};
  static const std::map<std::string_view, int64_t> kLargeBytes = {
      {"tiny", 255}, {"", 65'535}, {"medium", 16'777'215}, {"long", 0}};

  Field field{.name = std::move(name),
              .native = {.family = std::string(kFamily), .name = column_type, .charset = charset}};
  field.limits.non_finite = field.limits.decimal_nan = false;
  const std::string_view spelled = column_type;
  const std::string_view base = spelled.substr(0, spelled.find_first_of("( "));
  const std::string_view rest = spelled.substr(base.size());
  const bool sized = rest.starts_with('(');
  const int64_t size = sized ? to_integer(rest.substr(1)) : 0;
  const auto scale = static_cast<int>(rest.contains(',') ? to_integer(rest.substr(rest.find(',') + 1)) : 0);
  const bool is_unsigned = rest.contains("unsigned");

  if (const auto bits = kIntegerBits.find(base); bits != kIntegerBits.end()) {
    field.type = Type::integer(bits->second, is_unsigned);
  } else if (base == "bit") {
    field.type = Type::integer(static_cast<int>(size), true);
  } else if (base == "year") {
    field.type = Type::integer(16);
    field.limits.year = true;
  } else if (base == "decimal") {
    field.type = Type::decimal(static_cast<int>(size), scale);
    field.type.is_unsigned = is_unsigned;
  } else if (base == "float" || base == "double") {
    field.type = Type::of(base == "float" ? Kind::float32 : Kind::float64);
    if (sized) field.limits.float_decimals = scale;
  } else if (base == "date" || base == "time" || base == "datetime" || base == "timestamp") {
    set_temporal(field, base, static_cast<int>(size));
  } else if (base == "char" || base == "varchar" || base == "binary" || base == "varbinary") {
    field.type = {
        .kind = base.ends_with("char") ? Kind::text : Kind::binary, .length = size, .padded = !base.starts_with("var")};
  } else if (base.ends_with("text") || base.ends_with("blob")) {
    field.type = Type::of(base.ends_with("text") ? Kind::text : Kind::binary);
    // In another character set only the server can count the bytes.
    const auto bytes = kLargeBytes.find(base.substr(0, base.size() - 4));
    if (bytes != kLargeBytes.end() && (charset.empty() || charset.starts_with("utf8")))
      field.limits.max_bytes = bytes->second;
  } else if (base == "enum" || base == "set") {
    field.type = {.kind = Kind::text, .labels = read_labels(rest), .is_set = base == "set"};
  } else if (base == "json") {
    field.type = Type::of(Kind::json);
    field.limits.json_as_doubles = true;
    field.limits.json_repeated_keys = false;
  } else if (base == "vector") {
    field.type = Type::vector();  // MySQL takes any dimension up to the size
    field.limits.max_members = size;
  } else if (base == "uuid") {
    field.type = Type::of(Kind::uuid);
  } else if (base == "inet4" || base == "inet6") {
    field.type = Type::text(45);
  } else {
    field.type = Type::of(charset.empty() ? Kind::binary : Kind::text);  // geometries, in their stored form
  }
  return field;
}

Field field_from_result(const MYSQL_FIELD& wire, const std::string& charset, int bytes_per_character) {
  const std::string type = result_type(wire, std::max(bytes_per_character, 1));
  const bool is_text = type.starts_with("varchar") || type == "longtext";
  return field_from_catalog({wire.name, wire.name_length}, type, is_text && charset != "binary" ? charset : "");
}

bool is_binary_string(const MYSQL_FIELD& wire) {
  const bool is_string = wire.type >= MYSQL_TYPE_TINY_BLOB || wire.type == MYSQL_TYPE_VARCHAR ||
                         static_cast<int>(wire.type) == kVectorType;
  return is_string && wire.charsetnr == kBinaryCharset;
}

}  // namespace penstock::mysql
