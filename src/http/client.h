#pragma once

#include <chrono>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/endpoint.h"
#include "core/watchdog.h"

namespace penstock::http {

using Headers = std::vector<std::pair<std::string, std::string>>;

// A body that is not in one piece of memory. `read` fills `out` with `size` bytes from that offset.
struct BodySource {
  uint64_t size = 0;
  std::function<void(uint64_t offset, char* out, size_t size)> read;
};

struct Request {
  std::string method = "GET";
  std::string url;  // http or https
  Headers headers;
  std::string_view body;         // not copied
  BodySource source;             // in place of `body`
  bool expect_continue = false;  // holds the body back until the server asks for it
  size_t max_reply = 16 << 20;   // bytes of body
  // How long nothing may move in either direction, if that is more than the watchdog's timeout.
  std::chrono::milliseconds patience{0};
  std::optional<std::chrono::milliseconds> deadline;  // for the whole exchange
};

struct Reply {
  int status = 0;
  std::map<std::string, std::string> headers, trailers;  // names in lower case
  std::string body;

  [[nodiscard]] std::string header(const std::string& name) const;  // or trailer; empty if there is neither
};

// A blocking HTTP client that keeps its connections between requests, for one thread at a time. It follows no redirect
// and never sends a body twice.
class Client {
 public:
  struct Options {
    bool http2 = false;            // without TLS, by prior knowledge
    bool proxy_variables = false;  // obey https_proxy and the like: for web services, never for a database
  };

  // Only the TLS settings of `endpoint` are used, and they apply to https URLs. `Endpoint{}` verifies in full.
  Client(Watchdog& watchdog, const Endpoint& endpoint, Options options);
  Client(Watchdog& watchdog, const Endpoint& endpoint) : Client(watchdog, endpoint, Options{}) {}
  Client(const Client&) = delete;
  Client& operator=(const Client&) = delete;
  ~Client();

  // Any status is a reply. Throws `unreachable` if no connection came about, so that nothing was sent; `transient` if
  // the exchange broke off, so that its outcome is unknown; `failed` for TLS and for too large a reply; `invalid` for
  // a URL or header that cannot be sent; or `cancelled`. Messages name the host and port, and no more of the URL.
  Reply send(const Request& request);

 private:
  struct Handles;
  Watchdog& watchdog_;
  std::unique_ptr<Handles> handles_;
  Watchdog::Watch watch_;
};

}  // namespace penstock::http
