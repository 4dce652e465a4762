#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <stop_token>
#include <string>
#include <string_view>

// HTTP, behind types of our own: the library's header takes long to compile.
namespace penstock::server {

inline constexpr size_t kMaxUploadBytes = size_t{16} << 30;

struct Request {
  std::string method, path, client;
  bool is_secure = false;
  std::map<std::string, std::string> query, headers;  // the names of headers are in lower case
  // Hands the body over in pieces, for as long as `take` wants them. False unless all of it came.
  std::function<bool(const std::function<bool(std::string_view)>& take)> read;

  [[nodiscard]] std::string header(const std::string& name) const {
    return headers.contains(name) ? headers.at(name) : "";
  }
};

struct Response {
  int status = 200;
  std::map<std::string, std::string> headers;
  std::string type, body;
  std::filesystem::path file;  // in place of the body
};

struct Listening {
  std::string host = "127.0.0.1";
  int port = 8420;               // 0 for any free one
  std::string certificate, key;  // PEM files, for TLS
};

// Returns once `stop` is requested. `on_bound` gets the port before any request is answered.
void serve_http(const Listening& listening, const std::function<void(int port)>& on_bound,
                const std::function<Response(const Request&)>& answer, const std::stop_token& stop);

}  // namespace penstock::server
