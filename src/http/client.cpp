#include "http/client.h"

#include <curl/curl.h>
#include <fmt/format.h>
#include <poll.h>
#include <algorithm>
#include <array>
#include <cstdlib>

#include "core/error.h"
#include "core/strings.h"
#include "http/url.h"

namespace penstock::http {
namespace {

using Clock = std::chrono::steady_clock;
using std::chrono::milliseconds;

constexpr long kBufferBytes = 512 << 10;
constexpr long kContinueWaitMs = 10'000;
constexpr int kPollMs = 200;

// One request under way: what libcurl's callbacks work on.
struct Exchange {
  const Request& request;
  uint64_t body_size = request.source.read ? request.source.size : request.body.size();
  uint64_t sent = 0;
  std::exception_ptr unreadable;  // it must not pass through libcurl
  Reply reply;
  bool in_trailers = false;
  Clock::time_point last_moved = Clock::now();

  static Exchange& moved(void* self) {
    auto& exchange = *static_cast<Exchange*>(self);
    exchange.last_moved = Clock::now();
    return exchange;
  }

  static size_t give_body(char* buffer, size_t /*one*/, size_t room, void* self) {
    Exchange& exchange = moved(self);
    const Request& request = exchange.request;
    const size_t size = std::min(room, exchange.body_size - exchange.sent);
    const uint64_t offset = std::exchange(exchange.sent, exchange.sent + size);
    if (!request.source.read) return request.body.copy(buffer, size, offset);
    try {
      request.source.read(offset, buffer, size);
    } catch (...) {
      exchange.unreadable = std::current_exception();
      return CURL_READFUNC_ABORT;
    }
    return size;
  }

  static size_t take_body(char* bytes, size_t /*one*/, size_t size, void* self) {
    Exchange& exchange = moved(self);
    if (exchange.reply.body.size() + size > exchange.request.max_reply) return CURL_WRITEFUNC_ERROR;
    exchange.reply.body.append(bytes, size);
    return size;
  }

  static size_t take_header(char* bytes, size_t /*one*/, size_t size, void* self) {
    Exchange& exchange = moved(self);
    const std::string_view line = trim({bytes, size});
    if (line.starts_with("HTTP/")) {  // an interim reply may have come before
      exchange.reply.headers.clear();
      exchange.in_trailers = false;
    } else if (line.empty()) {
      exchange.in_trailers = true;
    } else if (const size_t colon = line.find(':'); colon != std::string_view::npos) {
      auto& fields = exchange.in_trailers ? exchange.reply.trailers : exchange.reply.headers;
      fields[lower(line.substr(0, colon))] = trim(line.substr(colon + 1));
    }
    return size;
  }
};

// Left to itself, libcurl repeats a request whose reused connection dies, though the server may have acted on it.
int refuse_rewind(void* /*self*/, curl_off_t /*offset*/, int /*origin*/) { return CURL_SEEKFUNC_FAIL; }

using HeaderList = std::unique_ptr<curl_slist, decltype(&curl_slist_free_all)>;

HeaderList list_headers(const Request& request) {
  HeaderList list(curl_slist_append(nullptr, request.expect_continue ? "Expect: 100-continue" : "Expect:"),
                  curl_slist_free_all);
  for (const auto& [name, value] : request.headers) {
    const bool is_token = std::ranges::all_of(name, [](char c) { return c > ' ' && c < 0x7f && c != ':' && c != ';'; });
    if (name.empty() || !is_token)
      throw Error(ErrorKind::invalid, fmt::format("'{}' is not the name of an HTTP header", printable(name)));
    if (value.find_first_of(std::string_view("\r\n\0", 3)) != std::string::npos)
      throw Error(ErrorKind::invalid, fmt::format("the HTTP header {} cannot hold a line break or a NUL", name));
    curl_slist_append(list.get(), (value.empty() ? name + ";" : fmt::format("{}: {}", name, value)).c_str());
  }
  return list;
}

Error describe_failure(CURLcode code, const std::string& reason, const Url& url, bool was_sent) {
  const std::string unreached = fmt::format("cannot connect to {}: {}", url.address(), reason);
  switch (code) {
    case CURLE_SSL_CONNECT_ERROR:
    case CURLE_PEER_FAILED_VERIFICATION:
    case CURLE_SSL_CERTPROBLEM:
    case CURLE_SSL_CACERT_BADFILE:
    case CURLE_SSL_CLIENTCERT:
      return Error(ErrorKind::failed, unreached).hint(kTlsHint);
    case CURLE_UNSUPPORTED_PROTOCOL:
    case CURLE_WEIRD_SERVER_REPLY:
      return Error(ErrorKind::failed, fmt::format("{} does not answer in HTTP: {}", url.address(), reason))
          .hint("check the port, and whether the server expects TLS");
    case CURLE_SEND_FAIL_REWIND:
      return {ErrorKind::transient, fmt::format("{} closed the connection without a reply", url.address())};
    default:
      if (!was_sent) return Error(ErrorKind::unreachable, unreached).hint(kConnectHint);
      return {ErrorKind::transient, fmt::format("the exchange with {} broke off: {}", url.address(), reason)};
  }
}

}  // namespace

struct Client::Handles {
  Handles() {
    static const CURLcode started = curl_global_init(CURL_GLOBAL_DEFAULT);
    if (started != CURLE_OK) throw Error(ErrorKind::failed, curl_easy_strerror(started));
    multi.reset(curl_multi_init());
    easy.reset(curl_easy_init());
  }

  template <typename Value>
  void set(CURLoption option, Value value) {
    if (const CURLcode code = curl_easy_setopt(easy.get(), option, value); code != CURLE_OK)
      throw Error(ErrorKind::failed, fmt::format("libcurl refuses an option: {}", curl_easy_strerror(code)));
  }

  template <typename Value>
  Value get(CURLINFO info) {
    Value value{};
    curl_easy_getinfo(easy.get(), info, &value);
    return value;
  }

  // Nothing if the transfer is still going after a short wait.
  std::optional<CURLcode> advance() {
    int count = 0;
    curl_multi_perform(multi.get(), &count);
    if (const CURLMsg* message = curl_multi_info_read(multi.get(), &count)) return message->data.result;
    const auto sent = get<curl_off_t>(CURLINFO_SIZE_UPLOAD_T);
    idle_rounds = std::exchange(last_sent, sent) == sent ? idle_rounds + 1 : 0;
    if (idle_rounds > 1) wait_for_input();
    curl_multi_poll(multi.get(), nullptr, 0, kPollMs, nullptr);
    return std::nullopt;
  }

  // While HTTP/2's flow control holds an upload back, libcurl waits for room in a socket that has it, and so spins.
  void wait_for_input() {
    std::array<curl_waitfd, 4> wanted{};
    unsigned count = 0;
    if (curl_multi_waitfds(multi.get(), wanted.data(), wanted.size(), &count) != CURLM_OK) return;
    std::array<pollfd, wanted.size()> sockets{};
    for (unsigned i = 0; i < count; ++i) sockets.at(i) = {.fd = wanted.at(i).fd, .events = POLLIN};
    poll(sockets.data(), count, 1);
  }

  curl_off_t last_sent = 0;
  int idle_rounds = 0;

  std::array<char, CURL_ERROR_SIZE> reason{};
  std::unique_ptr<CURLM, decltype(&curl_multi_cleanup)> multi{nullptr, curl_multi_cleanup};
  std::unique_ptr<CURL, decltype(&curl_easy_cleanup)> easy{nullptr, curl_easy_cleanup};
};

std::string Reply::header(const std::string& name) const {
  for (const auto* fields : {&headers, &trailers}) {
    if (const auto found = fields->find(name); found != fields->end()) return found->second;
  }
  return {};
}

Client::Client(Watchdog& watchdog, const Endpoint& endpoint, Options options)
    : watchdog_(watchdog),
      handles_(std::make_unique<Handles>()),
      watch_(watchdog, [multi = handles_->multi.get()] { curl_multi_wakeup(multi); }) {
  Handles& curl = *handles_;
  curl.set(CURLOPT_ERRORBUFFER, curl.reason.data());
  curl.set(CURLOPT_NOSIGNAL, 1L);
  curl.set(CURLOPT_USERAGENT, "penstock");
  curl.set(CURLOPT_HTTP_VERSION, options.http2 ? CURL_HTTP_VERSION_2_PRIOR_KNOWLEDGE : CURL_HTTP_VERSION_1_1);
  if (!options.proxy_variables) curl.set(CURLOPT_PROXY, "");
  curl.set(CURLOPT_CONNECTTIMEOUT_MS, std::min<milliseconds>(kConnectTimeout, watchdog.timeout()).count());
  curl.set(CURLOPT_EXPECT_100_TIMEOUT_MS, kContinueWaitMs);
  curl.set(CURLOPT_TCP_KEEPALIVE, 1L);
  curl.set(CURLOPT_UPLOAD_BUFFERSIZE, kBufferBytes);
  curl.set(CURLOPT_BUFFERSIZE, kBufferBytes);
  curl.set(CURLOPT_READFUNCTION, &Exchange::give_body);
  curl.set(CURLOPT_SEEKFUNCTION, &refuse_rewind);
  curl.set(CURLOPT_WRITEFUNCTION, &Exchange::take_body);
  curl.set(CURLOPT_HEADERFUNCTION, &Exchange::take_header);
  curl.set(CURLOPT_SSL_VERIFYPEER, endpoint.ssl_mode >= SslMode::verify_ca ? 1L : 0L);
  curl.set(CURLOPT_SSL_VERIFYHOST, endpoint.ssl_mode == SslMode::verify_full ? 2L : 0L);
  // Unlike the database libraries, libcurl does not follow OpenSSL's variables by itself.
  for (const CURLoption option : {CURLOPT_CAINFO, CURLOPT_PROXY_CAINFO}) curl.set(option, std::getenv("SSL_CERT_FILE"));
  if (endpoint.option("sslrootcert").empty()) curl.set(CURLOPT_CAPATH, std::getenv("SSL_CERT_DIR"));
  for (const auto& [name, option] : {std::pair{"sslrootcert", CURLOPT_CAINFO}, std::pair{"sslcert", CURLOPT_SSLCERT},
                                     std::pair{"sslkey", CURLOPT_SSLKEY}}) {
    if (const std::string path = endpoint.option(name); !path.empty()) curl.set(option, path.c_str());
  }
}

Client::~Client() = default;

Reply Client::send(const Request& request) {
  const std::optional<Url> url = parse_url(request.url);
  if (!url) throw Error(ErrorKind::invalid, "the address is not an http or https URL");
  const HeaderList headers = list_headers(request);
  Exchange exchange{request};
  Handles& curl = *handles_;
  curl.set(CURLOPT_URL, request.url.c_str());
  curl.set(CURLOPT_HTTPHEADER, headers.get());
  curl.set(CURLOPT_HTTPGET, 1L);
  curl.set(CURLOPT_UPLOAD, request.method == "GET" ? 0L : 1L);
  curl.set(CURLOPT_CUSTOMREQUEST, request.method.c_str());
  curl.set(CURLOPT_INFILESIZE_LARGE, static_cast<curl_off_t>(exchange.body_size));
  curl.set(CURLOPT_TIMEOUT_MS, request.deadline.value_or(milliseconds(0)).count());
  for (const CURLoption option : {CURLOPT_READDATA, CURLOPT_WRITEDATA, CURLOPT_HEADERDATA}) curl.set(option, &exchange);

  curl.idle_rounds = 0;
  curl_multi_add_handle(curl.multi.get(), curl.easy.get());
  const milliseconds patience = std::max(watchdog_.timeout(), request.patience);
  std::optional<CURLcode> result;
  while (!result && !watchdog_.interrupted() && Clock::now() - exchange.last_moved < patience) result = curl.advance();
  curl_multi_remove_handle(curl.multi.get(), curl.easy.get());

  if (result == CURLE_OK) {
    exchange.reply.status = static_cast<int>(curl.get<long>(CURLINFO_RESPONSE_CODE));
    return std::move(exchange.reply);
  }
  watchdog_.throw_if_interrupted();
  if (exchange.unreadable) std::rethrow_exception(exchange.unreadable);
  if (result == CURLE_WRITE_ERROR) {
    throw Error(ErrorKind::failed,
                fmt::format("the reply of {} is larger than {} bytes", url->address(), request.max_reply));
  }
  const bool was_sent = curl.get<long>(CURLINFO_REQUEST_SIZE) > 0 || exchange.sent > 0;
  if (!result) {
    const double seconds = std::chrono::duration<double>(patience).count();
    throw describe_failure(CURLE_OPERATION_TIMEDOUT, fmt::format("timed out: it was silent for {} s", seconds), *url,
                           was_sent)
        .hint("check the network, or raise settings.timeout");
  }
  throw describe_failure(*result, curl.reason[0] != 0 ? curl.reason.data() : curl_easy_strerror(*result), *url,
                         was_sent);
}

}  // namespace penstock::http
