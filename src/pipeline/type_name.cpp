#include "pipeline/type_name.h"

#include <algorithm>
#include <map>

#include "core/strings.h"
#include "core/vectors.h"
#include "pipeline/characters.h"

namespace penstock {
namespace {

const std::map<std::string, Type>& types_by_name() {
  static const auto kTypes = [] {
    std::map<std::string, Type> types;
    const auto add = [&types](std::string_view names, const Type& type) {
      for (const std::string_view name : split(names, ',')) types.emplace(name, type);
    };
    add("boolean,bool", Type::of(Kind::boolean));
    add("tinyint,int1", Type::integer(8));
    add("smallint,int2,int16,short,smallserial,serial2,year", Type::integer(16));
    add("int,integer,int4,int32,mediumint,serial4", Type::integer(32));
    add("bigint,int8,int64,long,serial,bigserial,serial8", Type::integer(64));
    add("utinyint,uint8", Type::integer(8, true));
    add("usmallint,uint16", Type::integer(16, true));
    add("uinteger,uint32", Type::integer(32, true));
    add("ubigint,uint64,bit", Type::integer(64, true));
    add("hugeint,uhugeint", Type::decimal(39, 0));
    add("float4", Type::of(Kind::float32));
    add("float,real,double,double precision,float8", Type::of(Kind::float64));
    add("decimal,numeric,dec,number", Type::of(Kind::number));
    add("char,character,nchar,bpchar", {.kind = Kind::text, .padded = true});
    add("varchar,character varying,nvarchar,string,text,tinytext,mediumtext,longtext", Type::text());
    add("enum,set,xml,inet,cidr,macaddr,timetz,time with time zone", Type::text());
    add("json,jsonb", Type::of(Kind::json));
    add("binary", {.kind = Kind::binary, .padded = true});
    add("varbinary,bytea,bytes,blob,tinyblob,mediumblob,longblob", Type::of(Kind::binary));
    add("uuid", Type::of(Kind::uuid));
    add("date", Type::of(Kind::date));
    add("time,time without time zone", Type::of(Kind::time));
    add("interval", Type::of(Kind::interval));
    add("datetime,timestamp,timestamp without time zone", Type::of(Kind::timestamp));
    add("timestamptz,timestamp with time zone", Type::of(Kind::instant));
    for (const Element element :
         {Element::float32, Element::float16, Element::bfloat16, Element::int8, Element::bit, Element::sparse})
      add(vector_type_name(element), Type::vector(0, element));
    add("float_vector", Type::vector());
    add("halfvec", Type::vector(0, Element::float16));
    add("sparse_float_vector", Type::vector(0, Element::sparse));
    return types;
  }();
  return kTypes;
}

std::optional<Type> with_labels(Type type, std::string_view arguments) {
  for (arguments = trim(arguments); arguments.starts_with('\'');) {
    const size_t length = quoted_length(arguments, true);
    if (length == std::string_view::npos) return std::nullopt;
    type.labels.push_back(unquote(arguments.substr(0, length), true));
    arguments = trim(arguments.substr(length));
    if (arguments.starts_with(',')) arguments = trim(arguments.substr(1));
  }
  return arguments.empty() ? std::optional(type) : std::nullopt;
}

std::optional<Type> with_sizes(Type type, std::string_view arguments) {
  std::vector<int> sizes;
  for (const std::string_view argument : split(arguments, ',')) {
    if (!is_digits(trim(argument)) || trim(argument).size() > 9) return std::nullopt;
    sizes.push_back(static_cast<int>(to_integer(trim(argument))));
  }
  if (sizes.size() > (type.kind == Kind::number || type.kind == Kind::float64 ? 2U : 1U)) return std::nullopt;
  switch (type.kind) {
    case Kind::number:
      if (sizes[0] == 0 || sizes[0] > 1000 || sizes.back() > sizes[0]) return std::nullopt;
      return Type::decimal(sizes[0], sizes.size() == 2 ? sizes[1] : 0);
    case Kind::text:
    case Kind::binary:
      type.length = sizes[0];
      return type;
    case Kind::vector:
      if (type.element == Element::sparse || (type.element == Element::bit && sizes[0] % 8 != 0)) return std::nullopt;
      return Type::vector(sizes[0], type.element);
    case Kind::time:
    case Kind::timestamp:
    case Kind::instant:
    case Kind::interval:
      return sizes[0] <= 6 ? std::optional(Type::temporal(type.kind, sizes[0])) : std::nullopt;
    default:
      return type;  // a display width
  }
}

}  // namespace

std::optional<Type> parse_type_name(std::string_view text) {
  text = trim(text);
  if (text == "Date") return Type::of(Kind::timestamp);  // beside Long and String, it includes the time of day
  if (text.ends_with("[]")) return Type::text();

  const size_t open = text.find('('), close = text.rfind(')');
  const bool has_arguments = open != std::string_view::npos;
  if (has_arguments && (close == std::string_view::npos || close < open)) return std::nullopt;
  std::string outside = lower(text.substr(0, open)) + " " + (has_arguments ? lower(text.substr(close + 1)) : "");
  std::ranges::replace_if(outside, is_blank, ' ');

  Names words;
  bool is_unsigned = false;
  for (const std::string_view word : split(outside, ' ')) {
    if (word == "unsigned" || word == "zerofill") {
      is_unsigned = true;
    } else if (!word.empty() && word != "signed") {
      words.emplace_back(word);
    }
  }
  const std::string name = join(words, " ");
  const auto found = types_by_name().find(name);
  if (found == types_by_name().end()) return std::nullopt;

  Type type = found->second;
  if (is_unsigned && type.kind == Kind::integer) type = Type::integer(type.bits, true);
  if (!has_arguments) {
    type.padded = false;
    return type;
  }
  const std::string_view arguments = text.substr(open + 1, close - open - 1);
  type.is_set = name == "set";
  return name == "enum" || name == "set" ? with_labels(type, arguments) : with_sizes(type, arguments);
}

Names type_names() {
  Names names;
  for (const auto& [name, type] : types_by_name()) names.push_back(name);
  return names;
}

}  // namespace penstock
