#include "connectors/streamload/addresses.h"

#include "core/host.h"
#include "core/strings.h"

namespace penstock::streamload {
namespace {

constexpr int kFrontendHttpPort = 8030;
constexpr int kBackendHttpPort = 8040;

// That the URL's own host is local says nothing about the others.
SslMode mode_for(const Endpoint& endpoint, const std::string& option, const std::string& host) {
  if (endpoint.options.contains(option)) return static_cast<SslMode>(to_integer(endpoint.option(option)));
  return is_loopback(host) && endpoint.is_loopback ? SslMode::disable : SslMode::verify_full;
}

std::vector<Endpoint> listed(const Endpoint& endpoint, const std::string& option, int default_port) {
  std::vector<Endpoint> found;
  const std::string list = endpoint.option(option);
  for (const std::string_view address : split(list, ',')) {
    if (address.empty()) continue;
    Endpoint& other = found.emplace_back(endpoint);
    const size_t space = address.find(' ');
    const auto port = static_cast<int>(to_integer(address.substr(space + 1)));
    other.host = address.substr(0, space);
    other.port = port != 0 ? port : default_port;
    other.ssl_mode = http_ssl_mode(endpoint, other.host);
  }
  return found;
}

}  // namespace

SslMode http_ssl_mode(const Endpoint& endpoint, const std::string& host) {
  return mode_for(endpoint, endpoint.options.contains("http_sslmode") ? "http_sslmode" : "sslmode", host);
}

std::vector<Endpoint> http_frontends(const Endpoint& endpoint) {
  Endpoint first = endpoint;
  first.port = endpoint.options.contains("http_port") ? static_cast<int>(to_integer(endpoint.option("http_port")))
                                                      : kFrontendHttpPort;
  first.ssl_mode = http_ssl_mode(endpoint, endpoint.host);
  std::vector<Endpoint> all = listed(endpoint, "frontends", first.port);
  all.insert(all.begin(), first);
  return all;
}

std::vector<Endpoint> http_backends(const Endpoint& endpoint) { return listed(endpoint, "backends", kBackendHttpPort); }

std::vector<Endpoint> sql_frontends(const Endpoint& endpoint) {
  std::vector<Endpoint> all = http_frontends(endpoint);
  for (Endpoint& each : all) {
    each.port = endpoint.port;
    each.ssl_mode = mode_for(endpoint, "sslmode", each.host);
  }
  return all;
}

}  // namespace penstock::streamload
