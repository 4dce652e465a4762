#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "core/endpoint.h"

namespace penstock::http {

// An http or https URL, without its account and fragment.
struct Url {
  bool tls = false;
  std::string host;  // an IPv6 address has no brackets
  int port = 0;
  std::string target;  // the path and the query, still encoded

  [[nodiscard]] std::string address() const;  // host:port
  [[nodiscard]] std::string text() const;
};

std::optional<Url> parse_url(const std::string& text);
// The endpoint's host and port. HTTP cannot negotiate TLS, so sslmode=prefer goes without.
Url url_of(const Endpoint& endpoint, std::string target = {});

std::string percent_encode(std::string_view text);  // for a path segment or a query
std::string percent_decode(std::string_view text);
std::string base64(std::string_view bytes);
std::string basic_authorization(std::string_view user, std::string_view password);  // the header's value

}  // namespace penstock::http
