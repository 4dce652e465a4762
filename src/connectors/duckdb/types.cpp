#include "connectors/duckdb/types.h"

#include <fmt/format.h>
#include <algorithm>
#include <map>

#include "core/calendar.h"
#include "core/strings.h"
#include "sql/column_types.h"

namespace penstock::duckdb {
namespace {

constexpr std::string_view kFamily = "duckdb";

const std::map<std::string, Type>& plain_types() {
  static const std::map<std::string, Type> types = {
      {"BOOLEAN", Type::of(Kind::boolean)},
      {"TINYINT", Type::integer(8)},
      {"SMALLINT", Type::integer(16)},
      {"INTEGER", Type::integer(32)},
      {"BIGINT", Type::integer(64)},
      {"UTINYINT", Type::integer(8, true)},
      {"USMALLINT", Type::integer(16, true)},
      {"UINTEGER", Type::integer(32, true)},
      {"UBIGINT", Type::integer(64, true)},
      {"HUGEINT", Type::decimal(39, 0)},
      {"UHUGEINT", Type::decimal(39, 0)},
      {"BIGNUM", Type::of(Kind::number)},
      {"FLOAT", Type::of(Kind::float32)},
      {"DOUBLE", Type::of(Kind::float64)},
      {"VARCHAR", Type::text()},
      {"JSON", Type::of(Kind::json)},
      {"BLOB", Type::of(Kind::binary)},
      {"UUID", Type::of(Kind::uuid)},
      {"DATE", Type::of(Kind::date)},
      {"TIME", Type::of(Kind::time)},
      {"INTERVAL", Type::of(Kind::interval)},
      {"TIMESTAMP_S", Type::temporal(Kind::timestamp, 0)},
      {"TIMESTAMP_MS", Type::temporal(Kind::timestamp, 3)},
      {"TIMESTAMP", Type::of(Kind::timestamp)},
      {"TIMESTAMP WITH TIME ZONE", Type::of(Kind::instant)},
  };
  return types;
}

// "'a', 'it''s'"
Names parse_labels(std::string_view list) {
  Names labels;
  bool quoted = false;
  for (size_t at = 0; at < list.size(); ++at) {
    if (list[at] != '\'') {
      if (quoted) labels.back() += list[at];
    } else if (quoted && list.substr(at).starts_with("''")) {
      labels.back() += list[at++];
    } else {
      quoted = !quoted;
      if (quoted) labels.emplace_back();
    }
  }
  return labels;
}

std::optional<std::string_view> arguments_of(std::string_view name, std::string_view opening) {
  if (!name.starts_with(opening) || !name.ends_with(')')) return std::nullopt;
  return name.substr(opening.size(), name.size() - opening.size() - 1);
}

// The text of a union or a variant does not say which type its value has. Its JSON does.
bool crosses_as_json(const std::string& name) {
  return !arguments_of(name, "ENUM(") && (name.contains("UNION(") || name == "VARIANT");
}

// "FLOAT" for FLOAT[] and FLOAT[3]; empty for what is no list.
std::string element_name(const std::string& name) { return name.ends_with(']') ? name.substr(0, name.rfind('[')) : ""; }

Type parse_type(const std::string& name) {
  if (element_name(name) == "FLOAT" && !name.ends_with("[]"))
    return Type::vector(to_integer(name.substr(name.rfind('[') + 1)));
  if (const auto found = plain_types().find(name); found != plain_types().end()) return found->second;
  if (const auto digits = arguments_of(name, "DECIMAL("); digits && digits->contains(',')) {
    const auto parts = split(*digits, ',');
    return Type::decimal(static_cast<int>(to_integer(parts[0])), static_cast<int>(to_integer(parts[1])));
  }
  if (const auto labels = arguments_of(name, "ENUM(")) return {.kind = Kind::text, .labels = parse_labels(*labels)};
  return Type::of(crosses_as_json(name) ? Kind::json : Kind::text);
}

Limits limits_of(Kind kind) {
  Limits limits{.non_finite = kind != Kind::number, .decimal_nan = false};
  if (kind == Kind::date) {
    limits.min = kUnixEpochDays - INT32_MAX + 1;
    limits.max = kUnixEpochDays + INT32_MAX - 1;
  } else if (kind == Kind::timestamp || kind == Kind::instant) {
    limits.max = kUnixEpochDays * kMicrosPerDay + INT64_MAX - 1;
  }
  return limits;
}

std::string cast(const std::string& value, std::string_view type) { return fmt::format("CAST({} AS {})", value, type); }

// Text without what DuckDB may add or drop when it prints a value: spaces, quotes, zeros that end a fraction, and UTC.
std::string bare(const std::string& text) {
  return fmt::format(R"(regexp_replace({}, '(\.\d*[1-9])0+\b|\.0+\b|[\s"'']|\+00\b', '\1', 'g'))", text);
}

std::string parse_exactly(const Field& field, const std::string& text, const std::string& type) {
  const bool json = crosses_as_json(type);
  const std::string value = cast(json ? cast(text, "JSON") : text, type);
  const std::string printed = to_bridge(field, value);
  return fmt::format(
      "CAST(CASE WHEN {0} IS NULL OR {1} = {0} OR lower({2}) = lower({3}) THEN {4} "
      "ELSE error({5} || left({0}, 80) || ' would be stored as ' || left({1}, 80)) END AS {6})",
      text, printed, bare(printed), bare(text), json ? cast(text, "JSON") : text,
      enclose("column " + field.name + ": value ", '\''), type);
}

}  // namespace

Field make_field(std::string name, const std::string& type_name) {
  const Type type = parse_type(type_name);
  Field field{.name = std::move(name),
              .type = type,
              .native = {.family = std::string(kFamily), .name = type_name},
              .limits = limits_of(type.kind)};
  if (const std::string element = element_name(type_name); type.kind == Kind::text && !element.empty()) {
    const Type member = parse_type(element);
    if (member.kind <= Kind::decimal || element == "VARCHAR") {
      field.nesting = Nesting::list;
      field.members = {{.type = member, .native = {.name = element}}};
    }
  }
  return field;
}

std::string column_type(const Field& field) {
  static const TypeTable& types = *table_rules(*find_dialect(kFamily)).types;
  return field.native.family == kFamily && !field.native.name.empty() ? field.native.name
                                                                      : lossless_type(types, field).name;
}

std::string to_bridge(const Field& field, const std::string& value) {
  const Type& type = field.type;
  switch (type.kind) {
    case Kind::boolean:
    case Kind::integer:
      return cast(value, "BIGINT");
    case Kind::float32:
      return cast(value, "DOUBLE");
    case Kind::decimal:
      return cast(value, fmt::format("DECIMAL({},{})", type.precision, type.scale));
    case Kind::number:
    case Kind::text:
    case Kind::json:
      return cast(crosses_as_json(column_type(field)) ? cast(value, "JSON") : value, "VARCHAR");
    case Kind::duration:
      return fmt::format("epoch_us({})", value);
    case Kind::timestamp:
      return cast(value, "TIMESTAMP");
    case Kind::vector:
      return fmt::format("TRY_CAST({} AS FLOAT[])", value);  // a double that is too large becomes NULL
    default:
      return value;
  }
}

std::string from_bridge(const Field& field, const std::string& value) {
  const Type& type = field.type;
  if (type.kind == Kind::duration) return fmt::format("to_microseconds({})", value);
  const std::string name = column_type(field);
  const bool parsed = layout_of(type.kind) == Layout::bytes && name != "VARCHAR" && name != "BLOB" && name != "JSON";
  // A float has many spellings, so those in a list are left to check_members.
  const bool has_floats = name.starts_with("FLOAT[") || name.starts_with("DOUBLE[");
  const bool is_flat = type.kind == Kind::vector || field.nesting == Nesting::list;
  const bool may_round = parsed && type.labels.empty() && type.precision == 0 && !(has_floats && is_flat);
  return may_round ? parse_exactly(field, value, name) : cast(value, name);
}

std::string select_list(const Schema& fields) {
  return join_each(fields, ", ", [](const Field& field) { return to_bridge(field, enclose(field.name, '"')); });
}

}  // namespace penstock::duckdb
