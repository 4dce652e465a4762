#include "http/url.h"

#include <curl/curl.h>
#include <fmt/format.h>
#include <simdutf.h>
#include <memory>

#include "core/strings.h"

namespace penstock::http {
namespace {

using Owned = std::unique_ptr<char, decltype(&curl_free)>;

std::string take(char* text) {
  const Owned owner(text, curl_free);
  return text == nullptr ? "" : text;
}

}  // namespace

std::string Url::address() const {
  return host.contains(':') ? fmt::format("[{}]:{}", host, port) : fmt::format("{}:{}", host, port);
}

std::string Url::text() const { return (tls ? "https://" : "http://") + address() + target; }

std::optional<Url> parse_url(const std::string& text) {
  const std::unique_ptr<CURLU, decltype(&curl_url_cleanup)> url(curl_url(), curl_url_cleanup);
  if (text.contains('\0') || curl_url_set(url.get(), CURLUPART_URL, text.c_str(), 0) != CURLUE_OK) return std::nullopt;
  const auto part = [&](CURLUPart which) {
    char* value = nullptr;
    curl_url_get(url.get(), which, &value, CURLU_DEFAULT_PORT);
    return take(value);
  };
  const std::string scheme = part(CURLUPART_SCHEME);
  if (scheme != "http" && scheme != "https") return std::nullopt;
  const std::string host = part(CURLUPART_HOST);
  const std::string query = part(CURLUPART_QUERY);
  return Url{.tls = scheme == "https",
             .host = host.starts_with('[') ? host.substr(1, host.size() - 2) : host,
             .port = static_cast<int>(to_integer(part(CURLUPART_PORT))),
             .target = part(CURLUPART_PATH) + (query.empty() ? "" : "?" + query)};
}

Url url_of(const Endpoint& endpoint, std::string target) {
  return {endpoint.ssl_mode >= SslMode::require, endpoint.host, endpoint.port, std::move(target)};
}

std::string percent_encode(std::string_view text) {
  return text.empty() ? "" : take(curl_easy_escape(nullptr, text.data(), static_cast<int>(text.size())));
}

std::string percent_decode(std::string_view text) {
  if (text.empty()) return {};
  int size = 0;
  const Owned decoded(curl_easy_unescape(nullptr, text.data(), static_cast<int>(text.size()), &size), curl_free);
  return {decoded.get(), static_cast<size_t>(size)};
}

std::string base64(std::string_view bytes) {
  std::string encoded(simdutf::base64_length_from_binary(bytes.size()), ' ');
  simdutf::binary_to_base64(bytes.data(), bytes.size(), encoded.data());
  return encoded;
}

std::string basic_authorization(std::string_view user, std::string_view password) {
  return "Basic " + base64(fmt::format("{}:{}", user, password));
}

}  // namespace penstock::http
