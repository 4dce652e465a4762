#include "pipeline/jdbc_url.h"

#include <algorithm>
#include <map>

#include "core/strings.h"
#include "pipeline/characters.h"
#include "pipeline/mistakes.h"

namespace penstock {
namespace {

constexpr size_t kEnd = std::string_view::npos;

bool take_prefix(std::string_view& text, std::string_view prefix) {
  const bool found = equals_ignoring_case(text.substr(0, prefix.size()), prefix);
  if (found) text.remove_prefix(prefix.size());
  return found;
}

std::string encoded(std::string_view value) {
  std::string text;
  for (const char c : value) text += is_ascii_word(c) ? std::string(1, c) : "%" + to_hex({&c, 1});
  return text;
}

// [user/password]@[[tcps:]//]host[:port]/service, or ...@host:port:sid; then any ?options
std::string from_oracle(std::string_view rest) {
  const size_t at = rest.rfind('@');
  std::string_view place = rest.substr(at + 1), account = rest.substr(0, at == kEnd ? 0 : at);
  if (at == kEnd || place.starts_with('('))
    throw mistake("this form of Oracle URL is not understood", "write it as oracle://user@host:1521/service");
  std::string options = take_prefix(place, "tcps://") ? "sslmode=verify-full" : "";
  take_prefix(place, "tcp:");
  take_prefix(place, "//");
  if (const size_t mark = place.find('?'); mark != kEnd) {
    options += "&" + std::string(place.substr(mark + 1));
    place = place.substr(0, mark);
  }
  const size_t slash = std::min(account.find('/'), account.size());
  const std::string login =
      encoded(account.substr(0, slash)) + ":" + encoded(account.substr(std::min(slash + 1, account.size())));
  std::string url = "oracle://" + login + "@" + std::string(place);
  if (!place.contains('/') && std::ranges::count(place, ':') == 2) {
    const std::string sid = encoded(place.substr(place.rfind(':') + 1));
    url = url.substr(0, url.rfind(':')) + "/" + sid;
    options += (options.empty() ? "sid=" : "&sid=") + sid;
  }
  return options.empty() ? url : url + "?" + options;
}

// name=value;name={value}
std::map<std::string, std::string> read_properties(std::string_view text) {
  std::map<std::string, std::string> properties;
  while (!trim(text).empty()) {
    if (take_prefix(text, ";")) continue;
    const size_t equals = text.find('=');
    if (equals == kEnd) throw mistake("the URL's properties are not name=value pairs");
    std::string& value = properties[lower(trim(text.substr(0, equals)))];
    value.clear();
    text = trim(text.substr(equals + 1));
    const bool is_braced = take_prefix(text, "{");
    for (; !text.empty() && (is_braced ? !take_prefix(text, "}") || text.starts_with('}') : text[0] != ';');
         text.remove_prefix(1))
      value += text[0];
    if (!is_braced) value = std::string(trim(value));
  }
  return properties;
}

std::string with_properties(const std::string& scheme, std::string_view place, std::string_view text) {
  std::map<std::string, std::string> properties = read_properties(text);
  const auto take = [&](const char* name) {
    const auto found = properties.extract(name);
    return found ? found.mapped() : std::string();
  };
  const std::string name_given = take("databasename"), synonym = take("database");
  const std::string& database = name_given.empty() ? synonym : name_given;
  std::string url = scheme + "://" + std::string(place) + (database.empty() ? "" : "/" + encoded(database)) + "?";
  for (const auto& [name, value] : properties) url += encoded(name) + "=" + encoded(value) + "&";
  return url;
}

}  // namespace

std::string in_usual_form(std::string_view url) {
  url = trim(url);
  if (!take_prefix(url, "jdbc:")) return std::string(url);
  std::string_view rest = url;
  if (take_prefix(rest, "oracle:thin:") || take_prefix(rest, "oracle:oci:")) return from_oracle(rest);
  // These say how a driver chooses among several hosts.
  for (const std::string scheme : {"mysql:", "mariadb:"}) {
    for (const char* choice : {"loadbalance:", "replication:", "failover:", "sequential:", "aurora:"}) {
      if (take_prefix(rest, scheme + choice)) return scheme + std::string(rest);
    }
  }
  const auto split_at = [&](const std::string& scheme, size_t end) {
    if (end == kEnd || rest.substr(0, end).contains('?') || rest.substr(0, rest.find('=')).contains('@'))
      return scheme + "://" + std::string(rest);
    return with_properties(scheme, rest.substr(0, end), rest.substr(end + 1));
  };
  if (take_prefix(rest, "sqlserver://") || take_prefix(rest, "jtds:sqlserver://"))
    return split_at("sqlserver", rest.find(';'));
  if (take_prefix(rest, "as400://")) return split_at("db2i", rest.find(';'));
  if (take_prefix(rest, "db2://")) return split_at("db2", rest.find(':', rest.find('/')));
  return std::string(url);
}

}  // namespace penstock
