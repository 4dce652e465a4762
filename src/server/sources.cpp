#include "server/sources.h"

#include <sys/mman.h>
#include <unistd.h>

#include <fmt/format.h>
#include <algorithm>
#include <system_error>

#include "core/strings.h"
#include "http/url.h"
#include "pipeline/mistakes.h"
#include "pipeline/url.h"

namespace penstock::server {
namespace {

constexpr const char* kSslModes[] = {"disable", "prefer", "require", "verify-ca", "verify-full"};

std::string plain(const Json& value) {
  return value.kind() >= Json::Kind::text || value.is_null() ? value.text() : value.dump();
}

void refuse_files(const Endpoint& endpoint) {
  for (const char* option : {"sslrootcert", "sslcert", "sslkey"}) {
    if (endpoint.options.contains(option)) {
      throw invalid("options", fmt::format("a data source cannot name a file in '{}'", option))
          .with("hint", "paste the certificate's text as ca, cert or cert_key");
    }
  }
}

std::string url_of(const std::string& system, const Json& address) {
  const std::string host(trim(address["host"].text()));
  const std::string place = (host.contains(':') ? "[" + host + "]" : host) + ":" + plain(address["port"]);
  std::string url = fmt::format("{}://{}@{}/{}?", system, http::percent_encode(address["user"].text()),
                                http::percent_encode(place), http::percent_encode(address["database"].text()));
  for (const std::string& name : address["options"].names()) {
    const std::string value = plain(address["options"][name]);
    if (!value.empty()) url += fmt::format("{}={}&", http::percent_encode(name), http::percent_encode(value));
  }
  return url;
}

// One spelling for each address, so that two can be compared.
Json address_of(const Endpoint& endpoint, const UrlOptions& written) {
  Json options = Json::object();
  for (const std::string& name : url_option_names(*find_dialect(endpoint.system))) {
    for (const auto& [given, value] : written) {
      if (lower(given) == name) options.set(name, value);
    }
  }
  // JDBC has other names for these.
  if (endpoint.options.contains("schema")) options.set("schema", endpoint.option("schema"));
  if (options.has("sslmode") || endpoint.options.contains("sslmode") ||
      endpoint.ssl_mode != (endpoint.is_loopback ? SslMode::disable : SslMode::verify_full))
    options.set("sslmode", kSslModes[static_cast<size_t>(endpoint.ssl_mode)]);
  return {{"host", endpoint.host},
          {"port", endpoint.port},
          {"database", endpoint.database},
          {"user", endpoint.user},
          {"options", options}};
}

Json read_database_address(const std::string& system, Json& given) {
  const bool is_pasted = !given["url"].text().empty();
  if (!is_pasted && trim(given["host"].text()).empty()) throw invalid("host", "the connection needs a host");
  for (const char* part : {"host", "port", "database", "user", "options"}) {
    if (is_pasted && !given[part].is_null())
      throw invalid(part, fmt::format("a connection takes 'url' or '{}', but not both", part));
  }
  const std::string url = is_pasted ? given["url"].text() : url_of(system, given);
  const Endpoint endpoint = parse_url(url, "/");
  refuse_files(endpoint);
  const bool is_of_family = is_listed(endpoint.system, "mysql postgresql") &&
                            find_dialect(endpoint.system)->connector == find_dialect(system)->connector;
  if (endpoint.system != system && !is_of_family)
    throw invalid("url", fmt::format("the URL is for {}, not {}", endpoint.system, system));
  if (endpoint.options.contains("driver") && find_dialect(system)->protocol != Protocol::odbc)
    throw invalid("url", "the server reaches " + system + " without ODBC").with("hint", "remove 'driver'");
  if (!endpoint.password.empty() && given["password"].text().empty()) given.set("password", endpoint.password);
  return address_of(endpoint, options_in_url(url)).set("ca", given["ca"].text()).set("cert", given["cert"].text());
}

Json read_web_address(const Json& given) {
  const auto url = http::parse_url(given["url"].text());
  if (!url) throw invalid("url", "the connection needs an http or https URL");
  if (url->target.contains('?'))
    throw invalid("url", "the URL can have no query, since it is no secret")
        .with("hint", "give the API key as the password");
  return {{"url", url->text()}};
}

// Client libraries want a certificate in a file. This one has no name, and goes with the process.
std::string memory_file(const std::string& text) {
  const int descriptor = memfd_create("pem", MFD_CLOEXEC);
  if (descriptor < 0 || write(descriptor, text.data(), text.size()) != std::ssize(text))
    throw std::system_error(errno, std::generic_category(), "cannot hold a certificate");
  std::string path = fmt::format("/proc/self/fd/{}", descriptor);
  std::filesystem::permissions(path, std::filesystem::perms::owner_read);  // libpq refuses a key that others can read
  return path;
}

}  // namespace

std::string kind_of(const std::string& system) {
  if (system == "key" || system == "embedding") return system;
  if (find_dialect(system) == nullptr) throw unknown("system", system, system_names());
  return find_dialect(system)->default_port == 0 ? "embedded" : "database";
}

Json read_connection(const std::string& system, const Json& given, const Json& stored) {
  const Names members = {"url", "host", "port", "database", "user", "options", "password", "ca", "cert", "cert_key"};
  for (const std::string& name : given.names()) {
    if (!std::ranges::contains(members, name) && !is_listed(name, "has_password has_cert_key"))
      throw unknown("member of a connection", name, members);
  }
  const std::string kind = kind_of(system);
  Json written = given, address = Json::object(), secrets = Json::object();
  if (kind == "database") address = read_database_address(system, written);
  if (kind == "embedding") address = read_web_address(written);
  const bool has_moved = Json(address).set("database", {}) != Json(stored["address"]).set("database", {});
  for (const std::string name : {"password", "cert_key"}) {
    const Json secret = written[name].otherwise(stored["secrets"][name]);
    if (secret.kind() != Json::Kind::text && !secret.is_null()) throw invalid(name, "'" + name + "' takes text");
    if (secret.text().empty()) continue;
    if (has_moved && written[name].is_null())
      throw invalid(name, "the address has changed, so '" + name + "' must be entered again");
    secrets.set(name, secret);
  }
  if (kind == "key" && !secrets.has("password")) throw invalid("password", "the key is empty");
  return {{"address", address}, {"secrets", secrets}};
}

Json stored_connection(Platform& platform, int64_t source_id, const std::string& environment) {
  Json connection = platform.store.row(
      "SELECT address, secrets FROM connections WHERE source_id = ? AND environment = ?", {source_id, environment});
  if (!connection.is_null()) connection.set("secrets", Json::parse(platform.vault.open(connection["secrets"].text())));
  return connection;
}

void store_connection(Platform& platform, int64_t source_id, const std::string& environment, const Json& connection) {
  platform.store.execute(
      "INSERT OR REPLACE INTO connections VALUES (?, ?, ?, ?)",
      {source_id, environment, connection["address"], platform.vault.seal(connection["secrets"].dump())});
}

void require_connection(Store& store, const Json& source, const std::string& environment) {
  if (store.value("SELECT 1 FROM connections WHERE source_id = ? AND environment = ?", {source["id"], environment})
          .is_null()) {
    throw mistake("the data source " + shown(source["name"].text()) + " has no development connection",
                  "its owner can add one");
  }
}

Json source_for_worker(Platform& platform, int64_t source_id, const std::string& environment) {
  Json source = platform.store.row("SELECT id, name, system FROM sources WHERE id = ?", {source_id});
  require_connection(platform.store, source, environment);
  if (kind_of(source["system"].text()) == "embedded") {
    const auto folder = platform.folders.databases / std::to_string(source_id);
    create_directories(folder);
    source.set("file", (folder / (environment + "." + source["system"].text())).string());
  }
  return source.merge(stored_connection(platform, source_id, environment));
}

Endpoint endpoint_of(const Json& source) {
  const std::string& system = source["system"].text();
  const Json &address = source["address"], &secrets = source["secrets"];
  Endpoint endpoint = kind_of(system) == "database" ? parse_url(url_of(system, address), "/")
                                                    : Endpoint{.system = system, .database = source["file"].text()};
  endpoint.password = secrets["password"].text();
  if (address.has("url")) endpoint.options["url"] = address["url"].text();
  const Json files = {{"sslrootcert", address["ca"]}, {"sslcert", address["cert"]}, {"sslkey", secrets["cert_key"]}};
  for (const std::string& option : files.names()) {
    if (!files[option].text().empty()) endpoint.options[option] = memory_file(files[option].text());
  }
  return endpoint;
}

}  // namespace penstock::server
