#include "pipeline/url.h"

#include <algorithm>

#include "core/host.h"
#include "core/strings.h"
#include "pipeline/characters.h"
#include "pipeline/jdbc_url.h"
#include "pipeline/look_alikes.h"
#include "pipeline/mistakes.h"
#include "pipeline/url_options.h"

namespace penstock {
namespace {

constexpr size_t kEnd = std::string_view::npos;
constexpr const char* kFormHint = "write it as mysql://user:password@host:3306/database";
constexpr const char* kEncodingHint = "in a user, password or database, write / as %2F, ? as %3F and @ as %40";

// Splits at the first `separator`; the second part is empty without one.
std::pair<std::string_view, std::string_view> cut(std::string_view text, char separator) {
  const size_t at = text.find(separator);
  return {text.substr(0, at), at == kEnd ? std::string_view() : text.substr(at + 1)};
}

UrlOptions read_query(std::string_view query) {
  UrlOptions options;
  for (std::string_view pair : split(query, '&')) {
    if (pair.starts_with("amp;")) pair.remove_prefix(4);  // as copied from XML
    if (pair.empty()) continue;
    const auto [written, value] = cut(pair, '=');
    const std::string_view name = trim(written);
    const bool plain = std::ranges::all_of(name, [](char c) { return is_ascii_word(c) || c == '-' || c == '.'; });
    if (!plain || !pair.contains('=')) throw mistake("the URL's options are not name=value pairs", kEncodingHint);
    // Only an account may hold a bare @. Anywhere else it is the sign of a password with a ? in it.
    if (query.contains('@') && !is_url_option(name)) throw mistake("the URL has an @ after its host", kEncodingHint);
    options.emplace_back(name, percent_decode(value));
  }
  return options;
}

void read_server(std::string_view rest, const Dialect& dialect, const std::filesystem::path& folder,
                 Endpoint& endpoint) {
  if (!rest.starts_with("//")) throw mistake("the URL lacks '//' after its scheme", kFormHint);
  const auto [location, query] = cut(rest.substr(2), '?');
  const auto [authority, database] = cut(location, '/');
  if (database.contains('@')) throw mistake("the URL has an @ after its host", kEncodingHint);
  const UrlOptions options = read_query(query);

  const size_t at = authority.rfind('@');
  if (at != kEnd) {
    const auto [user, password] = cut(authority.substr(0, at), ':');
    endpoint.user = percent_decode(user);
    endpoint.password = percent_decode(password);
  }
  endpoint.port = dialect.default_port;
  refuse_look_alikes(location.substr(at + 1), "the URL");
  read_address(percent_decode(authority.substr(at + 1)), endpoint);
  if (database.contains(';') || (database.contains('&') && database.contains('=')))
    throw mistake("the URL has a ; or & after its database", "options follow a ?, joined by &");
  endpoint.database = percent_decode(database.ends_with('/') ? database.substr(0, database.size() - 1) : database);
  endpoint.is_loopback = is_loopback(endpoint.host);
  endpoint.ssl_mode = endpoint.is_loopback ? SslMode::disable : SslMode::verify_full;
  apply_url_options(options, dialect, folder, endpoint);
}

void read_file_name(std::string_view rest, const std::filesystem::path& folder, Endpoint& endpoint) {
  if (rest.starts_with("//")) rest.remove_prefix(2);
  if (rest.contains('?'))
    throw mistake("a " + endpoint.system + " URL takes no options", "write ? in a file name as %3F");
  if (rest.empty() || rest == ":memory:" || rest == "/:memory:") {
    throw mistake("the URL names no file", "write it as duckdb:data.duckdb or duckdb:///absolute/data.duckdb");
  }
  endpoint.database = (folder / percent_decode(rest)).lexically_normal();
}

}  // namespace

std::string percent_decode(std::string_view text) {
  std::string decoded;
  for (size_t i = 0; i < text.size(); ++i) {
    const auto byte = text[i] == '%' && i + 2 < text.size() ? from_hex(text.substr(i + 1, 2)) : std::nullopt;
    decoded += byte ? (*byte)[0] : text[i];
    if (byte) i += 2;
  }
  if (decoded.contains('\0')) throw mistake("the URL holds %00");
  return decoded;
}

void read_address(std::string_view address, Endpoint& endpoint) {
  const bool bracketed = address.starts_with('[');
  if (address.contains(',')) throw mistake("the URL names several hosts", "name one");
  if (address.contains('\\')) throw mistake("the URL names an instance", "write host:port, with the instance's port");
  auto [host, port] = bracketed ? cut(address.substr(1), ']') : cut(address, ':');
  if (bracketed ? !address.contains(']') || !(port.empty() || port[0] == ':') : port.contains(':')) {
    throw mistake("the URL's host is malformed", "write an IPv6 address in brackets, as [::1]:3306");
  }
  if (bracketed && !port.empty()) port.remove_prefix(1);
  if (!port.empty()) {
    const int64_t number = is_digits(port) ? to_integer(port) : 0;
    if (number < 1 || number > 65'535) throw mistake("the URL's port is not a number from 1 to 65535", kFormHint);
    endpoint.port = static_cast<int>(number);
  }
  if (host.empty()) throw mistake("the URL names no host", kFormHint);
  if (!std::ranges::all_of(host, [](char c) { return is_word(c) || std::string_view(".-:%").contains(c); })) {
    throw mistake("the URL's host is malformed", kFormHint);
  }
  endpoint.host = host;
}

Names system_names() {
  Names names;
  for (const Dialect& dialect : dialects()) names.emplace_back(dialect.system);
  return names;
}

const Dialect& require_dialect(std::string_view scheme) {
  const std::string system = lower(scheme);
  if (const Dialect* dialect = find_dialect(system == "postgres" ? "postgresql" : system)) return *dialect;
  throw unknown("system", scheme, system_names()).hint("penstock systems lists the schemes");
}

Endpoint parse_url(std::string_view url, const std::filesystem::path& folder) {
  const std::string usual = in_usual_form(url);
  url = usual;
  const auto [scheme, rest] = cut(url, ':');
  const bool plain = std::ranges::all_of(scheme, [](char c) { return is_ascii_word(c) || c == '-' || c == '+'; });
  if (!plain || !url.contains(':') ||
      (rest.contains('@') && !rest.starts_with('/') && find_dialect(lower(scheme)) == nullptr)) {
    throw mistake("this is not a connection URL",
                  url.contains("jdbc") ? "give it from jdbc: on, without quotes or backslashes" : kFormHint);
  }
  // SQLAlchemy names a driver after a plus sign.
  const Dialect& dialect = require_dialect(cut(scheme, '+').first);
  Endpoint endpoint = {.system = std::string(dialect.system)};
  if (dialect.default_port == 0) {
    read_file_name(rest, folder, endpoint);
  } else {
    read_server(rest, dialect, folder, endpoint);
  }
  return endpoint;
}

UrlOptions options_in_url(std::string_view url) { return read_query(cut(in_usual_form(url), '?').second); }

std::string bind_url(std::string_view url, const Resolver& resolve) {
  return substitute(trim(url), resolve, [](const std::string& value, std::string_view before) {
    if (before.empty() || before == "jdbc:") return value;
    std::string encoded;
    // A colon stays, so that a value may be "host:port" or "user:password". It is harmless inside a password.
    for (const char c : value) encoded += is_ascii_word(c) || c == ':' ? std::string(1, c) : "%" + to_hex({&c, 1});
    return encoded;
  });
}

}  // namespace penstock
