#include "connectors/streamload/cluster.h"

#include <fmt/format.h>
#include <atomic>

#include "connectors/streamload/addresses.h"

namespace penstock::streamload {
namespace {

constexpr int kMostRedirects = 5;

// A redirect may lead anywhere, so a certificate is judged as that of another machine.
Endpoint tls_settings(Endpoint endpoint) {
  endpoint.ssl_mode = http_ssl_mode(endpoint, "");
  return endpoint;
}

}  // namespace

Cluster::Cluster(const Endpoint& endpoint, Watchdog& watchdog)
    : endpoint_(endpoint),
      frontends_(http_frontends(endpoint)),
      backends_(http_backends(endpoint)),
      client_(watchdog, tls_settings(endpoint)) {
  static std::atomic<size_t> opened = 0;
  if (!backends_.empty()) turn_ = opened++;  // a backend parses all that it is sent, so writers spread out
}

Cluster::Answer Cluster::send(const http::Request& request, bool is_load) {
  const std::vector<Endpoint>& nodes = is_load && !backends_.empty() ? backends_ : frontends_;
  for (size_t left = nodes.size();; move_on()) {
    try {
      return send_to(http::url_of(nodes[turn_ % nodes.size()], request.url), request);
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::unreachable || --left == 0) throw;
    }
  }
}

Cluster::Answer Cluster::send_to(http::Url url, http::Request request) {
  request.headers.emplace_back("Authorization", http::basic_authorization(endpoint_.user, endpoint_.password));
  for (const auto& [option, header] : {std::pair{"cluster", "cloud_cluster"}, {"redirect_policy", "redirect-policy"}}) {
    if (endpoint_.options.contains(option)) request.headers.emplace_back(header, endpoint_.option(option));
  }
  for (int redirects = 0; redirects <= kMostRedirects; ++redirects) {
    http::Reply reply;
    try {
      reply = exchange(url, request);
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::unreachable) throw;
      throw Error(error.kind(), error.parts().message)
          .hint(redirects == 0 ? "check http_port in the URL"
                               : "the cluster redirected to this address; name backends that can be reached from here "
                                 "with backends=HOST:PORT in the URL");
    }
    if (reply.status / 100 != 3) return {std::move(reply), std::move(url)};
    // Parsing drops the account that Doris puts there.
    const auto next = http::parse_url(reply.header("location"));
    if (!next) throw Error(ErrorKind::failed, url.address() + " redirected to something that is no HTTP address");
    url = *next;
  }
  throw Error(ErrorKind::failed, fmt::format("the cluster redirected more than {} times", kMostRedirects));
}

http::Reply Cluster::exchange(const http::Url& url, http::Request& request) {
  constexpr const char* kHint =
      "http_sslmode=disable in the URL allows HTTP without TLS; sslrootcert=FILE trusts the server's authority";
  if (!url.tls && http_ssl_mode(endpoint_, url.host) >= SslMode::require) {
    throw Error(ErrorKind::failed,
                fmt::format("the cluster redirected to {} without TLS, which would show the password and the rows",
                            url.address()))
        .hint(kHint);
  }
  request.url = url.text();
  try {
    return client_.send(request);
  } catch (const Error& error) {
    if (error.parts().hint != kTlsHint) throw;
    throw Error(error.kind(), error.parts().message).hint(kHint);
  }
}

}  // namespace penstock::streamload
