#include "sql/dialect.h"

#include <fmt/format.h>

#include "core/strings.h"
#include "sql/quoting.h"
#include "sql/spelling.h"

namespace penstock {
namespace {

bool is_plain_number(std::string_view text) {
  if (text.starts_with('-')) text.remove_prefix(1);
  return !text.empty() && text.find_first_not_of("0123456789.") == std::string_view::npos;
}

// These products read a string as a date or a number by the session's language.
std::string spelled_literal(const Syntax& syntax, const Type& type, std::string_view value) {
  const Spelling& spelling = *syntax.spelling;
  const auto as = [](std::string_view pattern, std::string_view text) {
    return fmt::format(fmt::runtime(pattern), text);
  };
  if (type.kind == Kind::boolean) return value == "true" ? "1" : "0";
  if (type.kind == Kind::binary && from_hex(value)) return as(spelling.binary, value);
  if (type.kind == Kind::date) return as(spelling.date, enclose(value, '\''));
  if (type.kind == Kind::timestamp) return as(spelling.timestamp, enclose(value, '\''));
  if (type.kind == Kind::instant) return as(spelling.instant, enclose(value.substr(0, value.find('+')), '\''));
  return is_numeric(type.kind) && is_plain_number(value) ? std::string(value) : syntax.text(value);
}

}  // namespace

Syntax syntax_of(const Dialect& dialect) {
  if (dialect.protocol == Protocol::mysql || dialect.protocol == Protocol::streamload)
    return {.protocol = Protocol::mysql, .backslash_escapes = true};
  if (dialect.protocol == Protocol::milvus) return {.protocol = Protocol::milvus, .backslash_escapes = true};
  return {.protocol = dialect.protocol == Protocol::gauss ? Protocol::postgres : dialect.protocol,
          .spelling = dialect.spelling};
}

std::string Syntax::name(std::string_view identifier) const {
  if (protocol == Protocol::milvus) return std::string(identifier);  // its names need no quotes, and it has none
  return enclose(identifier, protocol == Protocol::mysql ? '`' : '"');
}

std::string Syntax::name(const TableName& table) const {
  return table.space.empty() ? name(table.name) : name(table.space) + "." + name(table.name);
}

std::string Syntax::names(const Names& identifiers) const {
  return join_each(identifiers, ", ", [this](const std::string& identifier) { return name(identifier); });
}

std::string Syntax::text(std::string_view value) const {
  if (!backslash_escapes) return std::string(spelling != nullptr ? spelling->text_prefix : "") + enclose(value, '\'');
  std::string quoted = "'";
  for (const char c : value) {
    if (protocol == Protocol::milvus) {
      quoted += escape_for_milvus(c, '\'');
    } else if (c == '\0') {
      quoted += "\\0";
    } else {
      quoted.append(c == '\'' || c == '\\' ? 2 : 1, c);
    }
  }
  return quoted + "'";
}

std::string Syntax::literal(const Type& type, std::string_view value) const {
  if (spelling != nullptr) return spelled_literal(*this, type, value);
  if (type.kind == Kind::binary) {
    if (protocol == Protocol::mysql) return "X" + text(value);
    return protocol == Protocol::postgres ? "decode(" + text(value) + ", 'hex')" : "from_hex(" + text(value) + ")";
  }
  if (protocol == Protocol::mysql && type.kind == Kind::instant && value.ends_with("+00")) {
    // A literal would be read in the session's zone.
    return "FROM_UNIXTIME(TIMESTAMPDIFF(MICROSECOND, '1970-01-01', " + text(value.substr(0, value.size() - 3)) +
           ") * 0.000001)";
  }
  // MySQL compares a number with a string as doubles. The others give a string the column's own type.
  const bool exact = type.kind == Kind::integer || type.kind == Kind::decimal || type.kind == Kind::number;
  return (protocol == Protocol::mysql || protocol == Protocol::milvus) && exact && is_plain_number(value)
             ? std::string(value)
             : text(value);
}

}  // namespace penstock
