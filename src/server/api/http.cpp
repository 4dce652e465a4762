#include "server/api/http.h"

#define CPPHTTPLIB_OPENSSL_SUPPORT
#define CPPHTTPLIB_LISTEN_BACKLOG 512
#define CPPHTTPLIB_KEEPALIVE_TIMEOUT_CHECK_INTERVAL_USECOND 200'000
#include <fmt/format.h>
#include <httplib.h>

#include "core/error.h"
#include "core/strings.h"
#include "server/refusal.h"

namespace penstock::server {
namespace {

constexpr size_t kMaxConnections = 900;
constexpr std::chrono::seconds kPatience{30};

// A connection holds its thread while it is kept alive, so a fixed pool would let a few open pages starve the rest.
class ThreadForEach final : public httplib::TaskQueue {
 public:
  bool enqueue(std::function<void()> serve_connection) override {
    const std::scoped_lock lock(mutex_);
    if (open_ == kMaxConnections) return false;
    std::thread([this, serve = std::move(serve_connection)] {
      serve();
      const std::scoped_lock closing(mutex_);
      --open_;
      closed_.notify_all();
    }).detach();
    ++open_;
    return true;
  }

  void shutdown() override {
    std::unique_lock lock(mutex_);
    closed_.wait(lock, [this] { return open_ == 0; });
  }

 private:
  std::mutex mutex_;
  std::condition_variable closed_;
  size_t open_ = 0;
};

Request translate(const httplib::Request& from, const httplib::ContentReader* reader) {
  Request request = {.method = from.method == "HEAD" ? "GET" : from.method,
                     .path = from.path,
                     .client = from.remote_addr,
                     .is_secure = from.ssl != nullptr,
                     .query = {from.params.begin(), from.params.end()}};
  for (const auto& [name, value] : from.headers) request.headers.emplace(lower(name), value);
  request.read = [&from, reader](const std::function<bool(std::string_view)>& take) {
    if (reader == nullptr) return take(from.body);
    if (from.is_multipart_form_data()) return false;
    return (*reader)([&take](const char* bytes, size_t count) { return take({bytes, count}); });
  };
  return request;
}

void fill(Response from, httplib::Response& response) {
  response.status = from.status;
  for (const auto& [name, value] : from.headers) response.set_header(name, value);
  from.file.empty() ? response.set_content(std::move(from.body), from.type)
                    : response.set_file_content(from.file, from.type);
}

void refuse(httplib::Response& response, int status, const std::string& message) {
  response.status = status;
  response.set_content(Json{{"error", refusal(status, message).error}}.dump(), "application/json");
}

// The library refuses some requests by itself, with a status alone.
void explain_refusal(const httplib::Request& /*request*/, httplib::Response& response) {
  if (!response.body.empty() || (response.status != 400 && response.status != 414)) return;
  const std::string message =
      fmt::format("the request is not HTTP, or has a URL or a header of more than {} KB, or more than {} headers",
                  CPPHTTPLIB_HEADER_MAX_LENGTH >> 10, CPPHTTPLIB_HEADER_MAX_COUNT);
  refuse(response, response.status, message);
}

std::unique_ptr<httplib::Server> make_server(const Listening& listening) {
  if (listening.certificate.empty()) return std::make_unique<httplib::Server>();
  auto server = std::make_unique<httplib::SSLServer>(listening.certificate.c_str(), listening.key.c_str());
  if (!server->is_valid()) {
    throw Error(ErrorKind::invalid, "cannot use the certificate " + listening.certificate + " with its key")
        .hint("both are PEM files, and the key has no passphrase");
  }
  return server;
}

}  // namespace

void serve_http(const Listening& listening, const std::function<void(int port)>& on_bound,
                const std::function<Response(const Request&)>& answer, const std::stop_token& stop) {
  const auto server = make_server(listening);
  server->new_task_queue = [] { return new ThreadForEach; };
  server->set_tcp_nodelay(true).set_read_timeout(kPatience).set_write_timeout(kPatience);
  server->set_error_handler(explain_refusal);
  server->set_payload_max_length(kMaxUploadBytes).set_keep_alive_max_count(1000);
  // The library's own choice, SO_REUSEPORT, would let two servers share a port.
  server->set_socket_options([](int socket) {
    const int yes = 1;
    setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes);
  });
  // The library would read the body of any other request into memory.
  server->set_pre_routing_handler([&answer](const httplib::Request& request, httplib::Response& response) {
    const std::string& method = request.method;
    if (method == "POST" || method == "PUT" || method == "PATCH" || method == "DELETE")
      return httplib::Server::HandlerResponse::Unhandled;
    fill(answer(translate(request, nullptr)), response);
    return httplib::Server::HandlerResponse::Handled;
  });
  const auto with_body = [&answer](const httplib::Request& request, httplib::Response& response,
                                   const httplib::ContentReader& reader) {
    if (request.has_header("Content-Encoding")) return refuse(response, 415, "a request cannot be compressed");
    if (request.get_header_value_u64("Content-Length") > kMaxUploadBytes)
      return refuse(response, 413, fmt::format("the request is larger than {} GB", kMaxUploadBytes >> 30));
    fill(answer(translate(request, &reader)), response);
  };
  constexpr const char* kAnyPath = R"([\s\S]*)";
  server->Post(kAnyPath, with_body).Put(kAnyPath, with_body).Patch(kAnyPath, with_body).Delete(kAnyPath, with_body);

  int port = listening.port;
  if (port == 0) port = server->bind_to_any_port(listening.host);
  if (listening.port == 0 ? port < 0 : !server->bind_to_port(listening.host, port)) {
    throw Error(ErrorKind::failed, "cannot listen on " + listening.host + ", port " + std::to_string(listening.port))
        .hint("another program may have the port: choose one with --port");
  }
  on_bound(port);
  std::jthread listener([&server] { server->listen_after_bind(); });
  server->wait_until_ready();
  const std::stop_callback on_stop(stop, [&server] { server->stop(); });
  listener.join();
}

}  // namespace penstock::server
