#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <string>

namespace penstock {

enum class SslMode : uint8_t { disable, prefer, require, verify_ca, verify_full };

inline constexpr std::chrono::seconds kConnectTimeout{10};
inline constexpr const char* kConnectHint = "check the host, port and database, and that the server is running";
inline constexpr const char* kTlsHint =
    "add sslrootcert=FILE to the URL to trust the server's authority; sslmode=require encrypts without checking "
    "the certificate, and sslmode=disable allows a server without TLS";

// Where a database is, and how to log in.
struct Endpoint {
  std::string system;  // the canonical URL scheme
  std::string host;
  int port = 0;
  bool is_loopback = false;
  std::string user, password;
  std::string database;  // for an embedded database, the absolute path of its file
  SslMode ssl_mode = SslMode::verify_full;
  std::map<std::string, std::string> options;  // sslrootcert, sslcert, sslkey, schema

  [[nodiscard]] std::string option(const std::string& name) const {
    const auto found = options.find(name);
    return found == options.end() ? "" : found->second;
  }
  // For messages and for telling jobs apart. It holds no account.
  [[nodiscard]] std::string display() const {
    return system + "://" + (host.empty() ? "" : host + ":" + std::to_string(port) + "/") + database;
  }
};

}  // namespace penstock
