#include "sql/dialect.h"

#include <algorithm>
#include <array>

#include "core/strings.h"

namespace penstock {
namespace {

constexpr std::array kDialects = {
    Dialect{.system = "mysql", .title = "MySQL", .protocol = Protocol::mysql, .default_port = 3306, .tables = "mysql"},
    Dialect{.system = "mariadb",
            .title = "MariaDB",
            .protocol = Protocol::mysql,
            .default_port = 3306,
            .tables = "mariadb"},
    Dialect{.system = "goldendb",
            .title = "GoldenDB",
            .protocol = Protocol::mysql,
            .default_port = 8880,
            .tables = "mysql",
            .plain_sql = true},
    Dialect{.system = "postgresql",
            .title = "PostgreSQL",
            .protocol = Protocol::postgres,
            .default_port = 5432,
            .tables = "postgresql"},
    Dialect{.system = "duckdb", .title = "DuckDB", .protocol = Protocol::duckdb, .tables = "duckdb"},
    Dialect{.system = "starrocks",
            .title = "StarRocks",
            .protocol = Protocol::streamload,
            .default_port = 9030,
            .tables = "starrocks"},
    Dialect{
        .system = "doris", .title = "Doris", .protocol = Protocol::streamload, .default_port = 9030, .tables = "doris"},
    Dialect{.system = "selectdb",
            .title = "SelectDB",
            .protocol = Protocol::streamload,
            .default_port = 9030,
            .tables = "selectdb"},
    Dialect{.system = "gaussdb",
            .title = "GaussDB(DWS)",
            .protocol = Protocol::gauss,
            .default_port = 8000,
            .tables = "gaussdb"},
    Dialect{.system = "opengauss",
            .title = "openGauss",
            .protocol = Protocol::gauss,
            .default_port = 5432,
            .tables = "opengauss"},
    Dialect{.system = "milvus", .title = "Milvus", .protocol = Protocol::milvus, .default_port = 19530},
};

bool is_plain_number(std::string_view text) {
  if (text.starts_with('-')) text.remove_prefix(1);
  return !text.empty() && text.find_first_not_of("0123456789.") == std::string_view::npos;
}

}  // namespace

std::span<const Dialect> dialects() { return kDialects; }

const Dialect* find_dialect(std::string_view system) {
  const auto* found = std::ranges::find(kDialects, system, &Dialect::system);
  return found == kDialects.end() ? nullptr : found;
}

Syntax syntax_of(const Dialect& dialect) {
  if (dialect.protocol == Protocol::mysql || dialect.protocol == Protocol::streamload)
    return {.protocol = Protocol::mysql, .backslash_escapes = true};
  if (dialect.protocol == Protocol::milvus) return {.protocol = Protocol::milvus, .backslash_escapes = true};
  return {.protocol = dialect.protocol == Protocol::gauss ? Protocol::postgres : dialect.protocol};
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
  if (!backslash_escapes) return enclose(value, '\'');
  std::string quoted = "'";
  for (const char c : value) {
    if (c == '\0') {
      quoted += protocol == Protocol::milvus ? "\\000" : "\\0";
    } else if (c == '\'' && protocol == Protocol::milvus) {
      quoted += "\\'";
    } else {
      quoted.append(c == '\'' || c == '\\' ? 2 : 1, c);
    }
  }
  return quoted + "'";
}

std::string Syntax::literal(const Type& type, std::string_view value) const {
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
