#include "connectors/binlog/column_definition.h"

#include <fmt/format.h>
#include <algorithm>
#include <map>

#include "core/strings.h"
#include "sql/dialect.h"

namespace penstock::binlog {
namespace {

std::string read_type_name(Tokens& tokens, ColumnLayout& column) {
  static const std::map<std::string_view, std::string_view> kSynonyms = {
      {"bool", "tinyint"},      {"boolean", "tinyint"},
      {"int1", "tinyint"},      {"int2", "smallint"},
      {"int3", "mediumint"},    {"middleint", "mediumint"},
      {"int4", "int"},          {"integer", "int"},
      {"int8", "bigint"},       {"dec", "decimal"},
      {"numeric", "decimal"},   {"fixed", "decimal"},
      {"float4", "float"},      {"float8", "double"},
      {"character", "char"},    {"nchar", "char"},
      {"nvarchar", "varchar"},  {"varcharacter", "varchar"},
      {"sql_tsi_year", "year"}, {"geomcollection", "geometrycollection"}};
  if (tokens.take("NATIONAL") || tokens.at_any({"NCHAR", "NVARCHAR"})) column.charset = "utf8mb3";
  std::string name = lower(tokens.text());
  if (tokens.take(".")) name = lower(tokens.text());  // mariadb_schema.date
  if (const auto synonym = kSynonyms.find(name); synonym != kSynonyms.end()) name = synonym->second;
  if (name == "char" && tokens.take_any({"VARYING", "VARCHAR"})) return "varchar";
  if (name == "long") return tokens.take("VARBINARY") ? "mediumblob" : "mediumtext";
  if (name == "real") return (tokens.spelling().sql_mode & Spelling::kRealAsFloat) != 0 ? "float" : "double";
  if (name == "double") tokens.take("PRECISION");
  if (name == "json" && tokens.spelling().mariadb) {
    column.charset = "utf8mb4";
    return "longtext";
  }
  return name;
}

std::string read_argument(Tokens& tokens) {
  if (tokens.at_string()) return tokens.text();
  std::string word = tokens.text();
  if (word.starts_with("0x")) return from_hex(word.substr(2)).value_or("?");
  if (!tokens.at_string()) return word;
  const std::string digits = tokens.text();
  return lower(word) == "x" ? from_hex(digits).value_or("?") : "?";
}

std::string spell_labels(const Names& labels) {
  const Syntax syntax{.protocol = Protocol::mysql, .backslash_escapes = true};
  return join_each(labels, ",", [&](std::string_view label) {
    return syntax.text(catalog_label(label.substr(0, label.find_last_not_of(' ') + 1)));
  });
}

std::string spell_type(const std::string& name, const Names& arguments) {
  const auto is_one_of = [&](std::initializer_list<std::string_view> names) {
    return std::ranges::contains(names, name);
  };
  const auto number = [&](size_t at, int64_t otherwise, int64_t most) {
    return std::clamp<int64_t>(at < arguments.size() ? to_integer(arguments[at]) : otherwise, 0, most);
  };
  if (is_one_of({"enum", "set"})) return fmt::format("{}({})", name, spell_labels(arguments));
  if (name == "serial") return "bigint";
  if (name == "decimal")
    return fmt::format("decimal({},{})", number(0, 0, 65) == 0 ? 10 : number(0, 0, 65), number(1, 0, 38));
  if (name == "float" && arguments.size() == 1) return number(0, 0, 53) > 24 ? "double" : "float";
  if (is_one_of({"float", "double"}) && arguments.size() == 2)
    return fmt::format("{}({},{})", name, number(0, 0, 255), number(1, 0, 30));
  if (name == "bit") return fmt::format("bit({})", number(0, 1, 64));
  if (is_one_of({"char", "varchar", "binary", "varbinary"}))
    return fmt::format("{}({})", name, number(0, 1, INT32_MAX));
  if (is_one_of({"time", "datetime", "timestamp"}) && number(0, 0, 6) != 0)
    return fmt::format("{}({})", name, number(0, 0, 6));
  if (const int64_t size = number(0, 0, INT32_MAX); size != 0 && is_one_of({"text", "blob"})) {
    if (size < 1 << 16) return size < 1 << 8 ? "tiny" + name : name;
    return (size < 1 << 24 ? "medium" : "long") + name;
  }
  return name;
}

}  // namespace

std::string_view base_type(const ColumnLayout& column) {
  return std::string_view(column.type).substr(0, column.type.find_first_of("( "));
}

bool has_charset(const ColumnLayout& column) {
  const std::string_view base = base_type(column);
  return base.ends_with("char") || base.ends_with("text") || base == "enum" || base == "set";
}

void set_charset(ColumnLayout& column, const std::string& charset) {
  if (!has_charset(column)) return column.charset.clear();
  column.charset = charset;
  const std::string_view base = base_type(column);
  if (charset != "binary" || base == "enum" || base == "set") return;
  column.type.replace(base.size() - 4, 4, base.ends_with("char") ? "binary" : "blob");
  column.charset.clear();
}

std::string catalog_label(std::string_view label) {
  const bool is_text = is_utf8(label);
  std::string shown;
  for (size_t at = 0; at < label.size(); ++at) {
    const auto byte = static_cast<uint8_t>(label[at]);
    shown += byte >= (is_text ? 0xF0 : 0x80) ? '?' : label[at];
    if (is_text && byte >= 0xF0) at += 3;
  }
  return shown;
}

bool read_charset(Tokens& tokens, std::string& charset) {
  const bool is_collation = tokens.take("COLLATE");
  if (!is_collation && !tokens.take("CHARSET") && !tokens.take("CHARACTER", "SET") && !tokens.take("CHAR", "SET"))
    return false;
  tokens.take("=");
  std::string name = lower(tokens.text());
  if (is_collation) {
    // MariaDB's newer collations serve several character sets, and are named after none.
    if (name == "default" || name.starts_with("uca")) return true;
    name = name.substr(0, name.find('_'));
  }
  charset = name == "utf8" ? "utf8mb3" : name;
  return true;
}

void read_reference(Tokens& tokens, Cascade cascade, Statement& statement) {
  bool acts = false;
  while (!tokens.at_item_end() && !tokens.at_any({"FIRST", "AFTER"})) {
    if (tokens.take("DELETE", "CASCADE")) {
      acts = cascade.deletes = true;
    } else if (tokens.take_any({"CASCADE", "SET"})) {
      acts = true;
    } else {
      tokens.skip();
    }
  }
  if (acts) statement.cascades.push_back(std::move(cascade));
}

void read_column(Tokens& tokens, ColumnChange change, Statement& statement) {
  ColumnLayout& column = change.column;
  do {
    column.name = tokens.text();
  } while (tokens.take("."));
  const std::string name = read_type_name(tokens, column);
  Names arguments;
  if (tokens.take("(")) {
    do {
      arguments.push_back(read_argument(tokens));
      tokens.skip_item();
    } while (tokens.take(","));
    tokens.take(")");
  }
  column.type = spell_type(name, arguments);

  bool is_unsigned = column.counts = name == "serial";
  while (!tokens.at_item_end() && !tokens.at("PARTITION")) {
    if (read_charset(tokens, column.charset) || tokens.take("UNIQUE", "KEY")) continue;
    if (tokens.take_any({"UNSIGNED", "ZEROFILL"})) {
      is_unsigned = true;
    } else if (tokens.at_any({"ASCII", "UNICODE", "BYTE"})) {
      column.charset = tokens.at("BYTE") ? "binary" : tokens.at("ASCII") ? "latin1" : "ucs2";
      tokens.skip();
    } else if (tokens.take("NOT", "NULL")) {
      column.nullable = false;
    } else if (tokens.take("AUTO_INCREMENT") || tokens.take("SERIAL", "DEFAULT")) {
      column.counts = true;
    } else if (tokens.take("KEY")) {
      statement.key = {column.name};
    } else if (tokens.take("AS")) {
      change.generated = true;
    } else if (tokens.take("REFERENCES")) {
      tokens.table();
      read_reference(tokens, {.name = column.name, .columns = {column.name}}, statement);
    } else if (tokens.take("WITH", "SYSTEM", "VERSIONING")) {
      statement.unlogged = "SYSTEM VERSIONING";
    } else if (tokens.take("FIRST")) {
      change.after = "";
    } else if (tokens.take("AFTER")) {
      change.after = tokens.text();
    } else {
      tokens.skip();
    }
  }
  if (is_unsigned) column.type += " unsigned";
  statement.columns.push_back(std::move(change));
}

}  // namespace penstock::binlog
