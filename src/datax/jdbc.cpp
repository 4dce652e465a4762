#include "datax/jdbc.h"

#include <fmt/format.h>
#include <algorithm>
#include <map>

#include "core/strings.h"
#include "http/url.h"
#include "pipeline/characters.h"
#include "pipeline/mistakes.h"
#include "pipeline/url_options.h"

namespace penstock::datax {
namespace {

constexpr size_t kEnd = std::string_view::npos;

// The drivers of these products go by the name of the one whose protocol they share.
std::string system_for(const std::string& plugin, const std::string& driver) {
  static const std::map<std::string, std::string> kDrivers = {{"as400", "db2i"}, {"polardb", "polardb-oracle"}};
  const bool is_generic = driver == "mysql" || driver == "postgresql";
  if (is_generic && !plugin.empty()) return plugin;
  return kDrivers.contains(driver) ? kDrivers.at(driver) : driver;
}

// The properties that mean something here, under the names that a URL has for them.
void take_property(const Plugin& plugin, std::string_view property, Connection& connection) {
  const size_t equals = property.find('=');
  const std::string name = lower(trim(property.substr(0, equals)));
  const std::string value(equals == kEnd ? "" : property.substr(equals + 1));
  Draft& draft = plugin.parameter.draft;
  if (name == "password" || name == "user") {
    std::string& part = name == "user" ? connection.user : connection.password.text;
    if (part.empty()) part = value;
    connection.password.kind = Node::Kind::scalar;
  } else if (name == "databasename" || name == "database") {
    connection.database = value;
  } else if (name == "servertimezone" || name == "connectiontimezone") {
    if (draft.time_zone.empty()) draft.time_zone = http::percent_decode(value);
  } else if (name.contains("ssl") || name.contains("schema") || (!name.empty() && !is_url_option(name))) {
    connection.options.emplace_back(property);
  }
}

// @HOST:PORT/SERVICE, the same after @//, or @HOST:PORT:SID
bool read_oracle_address(std::string_view rest, Connection& connection) {
  if (!rest.starts_with("thin:@") || rest.contains('(')) return false;
  rest.remove_prefix(rest.starts_with("thin:@//") ? 8 : 6);
  const size_t end = rest.contains('/') ? rest.find('/') : rest.rfind(':');
  if (end == kEnd) return false;
  connection.address = rest.substr(0, end);
  if (rest[end] == '/') {
    connection.database = rest.substr(end + 1);
  } else {
    connection.options.push_back("sid=" + std::string(rest.substr(end + 1)));
  }
  return true;
}

// Without quotes, PostgreSQL takes a name in lower case, and Oracle and Db2 in upper case.
std::string folded(std::string_view sql, const Dialect& dialect) {
  const bool lowers = syntax_of(dialect).protocol == Protocol::postgres;
  const bool raises = dialect.protocol == Protocol::odbc && dialect.system != "sqlserver";
  std::string text;
  bool quoted = false, in_variable = false;
  for (const char c : sql) {
    quoted ^= c == '"';
    in_variable = c == '$' || (in_variable && (is_ascii_word(c) || c == '{'));
    const bool changes = is_letter(c) && !quoted && !in_variable && (lowers || raises);
    text += changes ? static_cast<char>(lowers ? c | 0x20 : c & ~0x20) : (c == '[' || c == ']' ? '"' : c);
  }
  return text;
}

TableItem parse_table_item(std::string_view text, size_t at) {
  for (size_t open = text.find('['); open != kEnd; open = text.find('[', open + 1)) {
    const size_t close = text.find(']', open);
    const std::vector<std::string_view> ends = split(text.substr(open + 1, close - open - 1), '-');
    if (close == kEnd || ends.size() != 2 || !is_digits(ends[0]) || !is_digits(ends[1])) continue;
    const auto [low, high] = std::ranges::minmax(ends[0], ends[1], {}, to_integer);
    return {.prefix = std::string(text.substr(0, open)),
            .suffix = std::string(text.substr(close + 1)),
            .first = std::string(low),
            .last = fmt::format("{:0{}}", to_integer(high), low.size()),
            .at = at};
  }
  return {.prefix = std::string(text), .at = at};
}

}  // namespace

std::optional<Connection> jdbc_connection(const Plugin& plugin, const Node& url) {
  const Section& parameter = plugin.parameter;
  Connection connection{.user = parameter["username"].text, .password = parameter["password"], .at = url.at};
  std::string_view rest = trim(url.text);
  if (rest.starts_with("jdbc:")) rest.remove_prefix(5);
  const size_t colon = rest.find(':');
  connection.system = system_for(plugin.system, lower(rest.substr(0, colon)));
  rest.remove_prefix(colon == kEnd ? rest.size() : colon + 1);
  const Dialect* dialect = find_dialect(connection.system);
  if (dialect != nullptr && dialect->default_port == 0)
    return Connection{.system = connection.system, .database = std::string(rest), .at = url.at};
  if (dialect != nullptr && connection.system == "oracle" && read_oracle_address(rest, connection)) return connection;

  // Db2 starts its properties with a colon after the database.
  const size_t slash = rest.find('/', 2);
  const size_t end = std::min(rest.find_first_of("?;"),
                              slash == kEnd || rest.substr(slash).starts_with("/${") ? kEnd : rest.find(':', slash));
  const std::string_view location = rest.substr(0, end);
  if (dialect == nullptr || dialect->tables.empty() || !rest.starts_with("//") || location.contains('@') ||
      location.size() == 2) {
    if (is_given(url)) {
      parameter.draft.refuse(url.at, "Penstock cannot connect to this 'jdbcUrl'",
                             url.text.starts_with('$')
                                 ? "give the variable its value with -p \"-DNAME=VALUE\""
                                 : "write it as jdbc:SYSTEM://HOST:PORT/DATABASE, for a system that Penstock supports");
    }
    return std::nullopt;
  }
  connection.address = location.substr(2, std::min(slash, location.size()) - 2);
  if (slash < location.size()) connection.database = location.substr(slash + 1);
  if (end == kEnd) return connection;
  for (const std::string_view property : split(rest.substr(end + 1), rest[end] == '?' ? '&' : ';'))
    take_property(plugin, property, connection);
  return connection;
}

std::vector<TableItem> TableItem::each() const {
  if (first.empty()) return {*this};
  std::vector<TableItem> tables;
  for (int64_t number = to_integer(first); number <= to_integer(last); ++number)
    tables.push_back({.prefix = fmt::format("{}{:0{}}{}", prefix, number, first.size(), suffix), .at = at});
  return tables;
}

std::string TableItem::expression(const Dialect& dialect) const {
  return folded(prefix, dialect) + (first.empty() ? "" : "[" + first + "-" + last + "]") + folded(suffix, dialect);
}

std::vector<TableItem> table_items(const Section& entry) {
  constexpr int64_t kMostTables = 10'000;
  std::vector<TableItem> items;
  int64_t count = 0;
  for (const Node& names : entry.texts("table")) {
    for (const std::string_view name : split(names.text, ',')) {
      if (trim(name).empty()) continue;
      const TableItem item = parse_table_item(trim(name), names.at);
      count += std::min(to_integer(item.last) - to_integer(item.first), kMostTables) + 1;
      if (count > kMostTables || item.first.size() > 18 || name.contains('*')) {
        entry.draft.refuse(names.at, "'table' takes up to 10,000 tables, and no *");
        return items;
      }
      items.push_back(item);
    }
  }
  return items;
}

std::string bare_name(std::string_view written) {
  written = trim(written);
  if (written.starts_with('[') && written.ends_with(']')) return std::string(written.substr(1, written.size() - 2));
  const bool is_quoted = written.find_first_of("`\"") == 0 && quoted_length(written) == written.size();
  return is_quoted ? unquote(written) : std::string(written);
}

std::vector<Node> session_statements(const Section& parameter, bool is_writer) {
  std::vector<Node> statements = parameter.texts("session");
  for (const Node& statement : statements) {
    std::string setting = lower(statement.text.substr(0, statement.text.find('=')));
    for (const std::string_view noise : {"alter ", "set ", "session ", "@@", "session.", "set "}) {
      if (trim(setting).starts_with(noise)) setting = trim(setting).substr(noise.size());
    }
    setting = trim(setting);
    // These decide how values are spelled on their way, and Penstock's arrive exactly whatever they say.
    const bool spells_values = setting == "sql_mode" || (setting.starts_with("nls_") && setting.ends_with("_format"));
    const bool is_alone =
        std::ranges::count(statement.text, '=') <= 1 && statement.text.find(';') >= statement.text.size() - 1;
    if (is_alone && (setting.starts_with("names ") || (is_writer && spells_values))) continue;
    parameter.draft.refuse(statement.at, "Penstock cannot honour this 'session' statement",
                           "make it a default of the account, or remove it");
  }
  return statements;
}

}  // namespace penstock::datax
