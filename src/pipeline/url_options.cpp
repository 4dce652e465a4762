#include "pipeline/url_options.h"

#include <algorithm>
#include <array>
#include <optional>
#include <utility>

#include "core/strings.h"
#include "pipeline/characters.h"
#include "pipeline/mistakes.h"
#include "pipeline/url.h"

namespace penstock {
namespace {

constexpr auto kFileOptions = std::to_array<std::string_view>({"sslrootcert", "sslcert", "sslkey"});
constexpr auto kOtherOptions =
    std::to_array<std::string_view>({"sslmode", "ssl-mode", "ssl", "usessl", "requiressl", "schema", "currentschema",
                                     "driver", "sid", "user", "password", "token"});

constexpr auto kClusterOptions = std::to_array<std::string_view>(
    {"http_port", "http_sslmode", "frontends", "backends", "cluster", "redirect_policy"});

// Penstock decides these itself: values arrive exactly, whatever the character set and zone, and it batches, times
// out and reconnects by its own settings.
constexpr std::string_view kIgnoredOptions =
    "allowloadlocalinfile allowmultiqueries allowpublickeyretrieval application_name applicationname "
    "assumeminserverversion autoreconnect autoreconnectforpools binarytransfer cacheprepstmts cacheresultsetmetadata "
    "cacheserverconfiguration characterencoding charactersetresults charset client_encoding connect_timeout "
    "connectioncollation connectiontimezone connecttimeout defaultfetchsize defaultrowfetchsize elidesetautocommits "
    "failoverreadonly forceconnectiontimezonetosession initialtimeout logintimeout maintaintimestats maxreconnects "
    "noaccesstoprocedurebodies nullcatalogmeanscurrent preparethreshold prepstmtcachesize prepstmtcachesqllimit "
    "responsebuffering rewritebatchedinserts rewritebatchedstatements selectmethod sendstringparametersasunicode "
    "servertimezone sockettimeout stringtype tcpkeepalive tinyint1isbit transformedbitisboolean useaffectedrows "
    "usecompression usecursorfetch useinformationschema usejdbccomplianttimezoneshift uselegacydatetimecode "
    "uselocalsessionstate useoldaliasmetadatabehavior useserverprepstmts usetimezone useunicode "
    "verifyservercertificate yearisdatetype zerodatetimebehavior";

bool has_schemas(const Dialect& dialect) {
  return syntax_of(dialect).protocol == Protocol::postgres || dialect.protocol == Protocol::odbc;
}

// These have connectors of their own, and so do not offer the option.
bool may_use_odbc(const Dialect& dialect) { return is_listed(dialect.system, "postgresql mariadb"); }

SslMode parse_ssl_mode(const std::string& value) {
  const Names ours = {"disable", "prefer", "require", "verify-ca", "verify-full"};
  const Names connector_j = {"disabled", "preferred", "required", "verify_ca", "verify_identity"};
  for (size_t i = 0; i < ours.size(); ++i) {
    if (lower(value) == ours[i] || lower(value) == connector_j[i]) return static_cast<SslMode>(i);
  }
  throw unknown("sslmode", value, ours);
}

bool parse_switch(const std::string& name, const std::string& value) {
  const std::string word = lower(trim(value));
  if (word == "true" || word == "yes") return true;
  if (word == "false" || word == "no") return false;
  throw mistake("the URL option " + shown(name) + " is true or false",
                word.contains(';') || word.contains('?') ? "options are joined by &" : "");
}

// As the connector reads it: a mode is its number, and a list of nodes is "HOST PORT,...", with 0 for no port.
std::string parse_cluster_option(const std::string& key, const std::string& value) {
  if (key == "http_sslmode") return std::to_string(std::to_underlying(parse_ssl_mode(value)));
  if (value.empty()) throw mistake("the URL option " + shown(key) + " has no value");
  if (key == "http_port" && (!is_digits(value) || to_integer(value) < 1 || to_integer(value) > 65'535))
    throw mistake("the URL's http_port is not a number from 1 to 65535");
  const Names policies = {"public", "private", "direct", "public-private"};
  if (key == "redirect_policy" && !std::ranges::contains(policies, value)) throw unknown(key, value, policies);
  if (key != "frontends" && key != "backends") return value;
  return join_each(split(value, ','), ",", [](std::string_view address) {
    Endpoint node;
    read_address(trim(address), node);
    return node.host + " " + std::to_string(node.port);
  });
}

Error unknown_option(const std::string& name, const Dialect& dialect, bool follows_password) {
  const Names known = url_option_names(dialect);
  if (follows_password && !nearest(name, known)) {
    return mistake("unknown URL option after 'password'", "write & in a password as %26");
  }
  if (nearest(name, known)) return unknown("URL option", name, known);
  return mistake("unknown URL option " + shown(name), "remove it, or " + suggest(name, known));
}

}  // namespace

Names url_option_names(const Dialect& dialect) {
  Names known = {"sslmode", "sslrootcert", "sslcert", "sslkey"};
  if (has_schemas(dialect)) known.emplace_back("schema");
  for (const std::string_view list : {dialect.url_names, dialect.url_switches}) {
    for (const std::string_view name : split(list, ' ')) {
      if (!name.empty()) known.emplace_back(name);
    }
  }
  if (dialect.protocol == Protocol::streamload)
    known.insert(known.end(), kClusterOptions.begin(), kClusterOptions.end());
  return known;
}

bool is_ignored_url_option(std::string_view name) { return is_listed(name, kIgnoredOptions); }

bool is_url_option(std::string_view name) {
  const std::string key = lower(name);
  return std::ranges::contains(kFileOptions, key) || std::ranges::contains(kOtherOptions, key) ||
         std::ranges::contains(kClusterOptions, key) || is_listed(key, kIgnoredOptions);
}

void apply_url_options(const UrlOptions& options, const Dialect& dialect, const std::filesystem::path& folder,
                       Endpoint& endpoint) {
  std::optional<SslMode> named_mode, switched_mode;
  bool follows_password = false, trusts_any = false;
  for (const auto& [name, value] : options) {
    const std::string key = lower(name);
    if (key == "sslmode" || key == "ssl-mode") {
      named_mode = parse_ssl_mode(value);
    } else if (key == "ssl" || key == "usessl") {
      switched_mode = parse_switch(name, value) ? SslMode::verify_full : SslMode::disable;
    } else if (dialect.protocol == Protocol::odbc && is_listed(key, "encrypt sslconnection secure")) {
      switched_mode = lower(value) == "strict" || parse_switch(name, value) ? SslMode::verify_full : SslMode::disable;
    } else if (dialect.protocol == Protocol::odbc && key == "trustservercertificate") {
      trusts_any = parse_switch(name, value);
    } else if (is_listed(key, dialect.url_switches)) {
      endpoint.options[key] = parse_switch(name, value) ? "true" : "false";
    } else if (key == "requiressl") {
      if (parse_switch(name, value)) switched_mode = SslMode::verify_full;
    } else if (std::ranges::contains(kFileOptions, key)) {
      endpoint.options[key] = (folder / value).lexically_normal();
    } else if ((key == "schema" || key == "currentschema") && has_schemas(dialect)) {
      if (value.contains(','))
        throw mistake("the URL names several schemas", "name one, and write schema.table for a table of another");
      endpoint.options["schema"] = value;
    } else if (is_listed(key, dialect.url_names) || (key == "driver" && may_use_odbc(dialect))) {
      if (value.empty() || value.contains('/'))
        throw mistake("the URL option " + shown(key) + " takes a name",
                      key == "driver" ? "register a driver's library in odbcinst.ini" : "");
      endpoint.options[key] = value;
    } else if (std::ranges::contains(kClusterOptions, key) && dialect.protocol == Protocol::streamload) {
      endpoint.options[key] = parse_cluster_option(key, value);
    } else if (key == "user") {
      endpoint.user = value;
    } else if (key == "password" || (key == "token" && dialect.protocol == Protocol::milvus)) {
      endpoint.password = value;
      follows_password = true;
    } else if (!is_listed(key, kIgnoredOptions)) {
      throw unknown_option(name, dialect, follows_password);
    }
  }
  if (trusts_any && switched_mode != SslMode::disable) switched_mode = SslMode::require;
  if (!named_mode) named_mode = switched_mode;
  endpoint.ssl_mode = named_mode.value_or(endpoint.ssl_mode);
  // A mode that was asked for holds for the cluster's other hosts too.
  if (named_mode && dialect.protocol == Protocol::streamload)
    endpoint.options["sslmode"] = std::to_string(std::to_underlying(*named_mode));
}

}  // namespace penstock
