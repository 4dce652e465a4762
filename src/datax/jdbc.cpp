#include "datax/jdbc.h"

#include <fmt/format.h>
#include <algorithm>

#include "core/strings.h"
#include "pipeline/characters.h"
#include "pipeline/jdbc_url.h"
#include "pipeline/mistakes.h"
#include "pipeline/url.h"
#include "pipeline/url_options.h"

namespace penstock::datax {
namespace {

constexpr size_t kEnd = std::string_view::npos;

// Several products are reached with the driver of the one whose protocol they share.
std::string system_for(const std::string& plugin, const std::string& driver) {
  if (driver == "polardb") return "polardb-oracle";
  return (driver == "mysql" || driver == "postgresql") && !plugin.empty() ? plugin : driver;
}

// The job's own `username` and `password` win over those in its URL.
void take_login(std::string_view user, std::string_view password, Connection& connection) {
  if (connection.user.empty()) connection.user = percent_decode(user);
  if (!is_given(connection.password)) connection.password = scalar(percent_decode(password), connection.at);
}

void take_option(Draft& draft, std::string_view option, Connection& connection) {
  const size_t equals = option.find('=');
  const std::string name = lower(trim(option.substr(0, equals)));
  const std::string_view value = equals == kEnd ? "" : option.substr(equals + 1);
  if (name == "user" || name == "password") {
    take_login(name == "user" ? value : "", name == "user" ? "" : value, connection);
  } else if (name == "servertimezone" || name == "connectiontimezone") {
    if (draft.time_zone.empty()) draft.time_zone = percent_decode(value);
  } else if (name.contains("password") || name.contains("secret") || name.contains("token")) {
    draft.refuse(connection.at, "Penstock cannot honour the URL option " + shown(name));  // and must not print it
  } else if (!name.empty() && !is_ignored_url_option(name)) {
    connection.options.emplace_back(option);
  }
}

// SYSTEM://ACCOUNT@ADDRESS/DATABASE?OPTIONS, in which a variable is still one.
std::string usual_url(const Node& url) {
  std::string text = in_usual_form(url.text);
  for (const char mark : {'$', '{', '}'}) {
    const std::string encoded = "%" + to_hex({&mark, 1});
    for (size_t at = 0; url.text.contains(mark) && (at = text.find(encoded, at)) != kEnd;) text.replace(at, 3, 1, mark);
  }
  return text;
}

Connection read_url(const Plugin& plugin, const Node& url) {
  const Section& parameter = plugin.parameter;
  Connection connection{.user = parameter["username"].text, .password = parameter["password"], .at = url.at};
  const std::string text = usual_url(url);
  const size_t colon = text.find(':');
  connection.system = system_for(plugin.system, lower(text.substr(0, colon)));
  std::string_view rest = std::string_view(text).substr(colon == kEnd ? text.size() : colon + 1);
  const Dialect* dialect = find_dialect(connection.system);
  if (dialect != nullptr && dialect->default_port == 0)
    return {.system = connection.system, .database = std::string(rest), .at = url.at};
  std::string_view location = rest.substr(0, rest.find('?'));
  if (dialect == nullptr || !dialect->takes_sql() || !rest.starts_with("//") || location.contains(';')) {
    throw mistake("Penstock cannot connect to this 'jdbcUrl'",
                  text.starts_with('$')
                      ? "give the variable its value with -p \"-DNAME=VALUE\""
                      : "write it as jdbc:SYSTEM://HOST:PORT/DATABASE, for a system that Penstock supports");
  }
  rest.remove_prefix(std::min(location.size() + 1, rest.size()));
  location.remove_prefix(2);
  if (const size_t at = location.rfind('@'); at != kEnd) {
    const size_t end = std::min(location.find(':'), at);
    take_login(location.substr(0, end), end == at ? "" : location.substr(end + 1, at - end - 1), connection);
    location.remove_prefix(at + 1);
  }
  connection.address = location.substr(0, location.find('/'));
  if (connection.address.empty()) throw mistake("the 'jdbcUrl' names no host");
  connection.database = location.substr(std::min(connection.address.size() + 1, location.size()));
  for (const std::string_view option : split(rest, '&')) take_option(parameter.draft, option, connection);
  return connection;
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
  try {
    return read_url(plugin, url);
  } catch (const Error& error) {
    if (is_given(url)) plugin.parameter.draft.refuse(url.at, error.parts().message, error.parts().hint);
    return std::nullopt;
  }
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
  std::vector<Node> statements;
  for (const Node& statement : parameter.texts("session")) {
    std::string setting = lower(statement.text.substr(0, statement.text.find('=')));
    for (const std::string_view noise : {"alter ", "set ", "session ", "@@", "session.", "set "}) {
      if (trim(setting).starts_with(noise)) setting = trim(setting).substr(noise.size());
    }
    setting = trim(setting);
    // These decide how values are spelled on their way, and Penstock's arrive exactly whatever they say.
    const bool spells_values = setting == "sql_mode" || (setting.starts_with("nls_") && setting.ends_with("_format"));
    const bool is_alone =
        std::ranges::count(statement.text, '=') <= 1 && statement.text.find(';') >= statement.text.size() - 1;
    if (is_alone && spells_values) statements.push_back(statement);
    if (is_alone && (setting.starts_with("names ") || (is_writer && spells_values))) continue;
    parameter.draft.refuse(statement.at, "Penstock cannot honour this 'session' statement",
                           "make it a default of the account, or remove it");
  }
  return statements;
}

}  // namespace penstock::datax
