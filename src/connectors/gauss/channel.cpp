#include "connectors/gauss/channel.h"

#include <fcntl.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>

#include <openssl/err.h>
#include <openssl/ssl.h>
#include <algorithm>
#include <system_error>

#include "connectors/postgres/numeric.h"

namespace penstock::gauss {
namespace {

using postgres::load_big;
using std::chrono::milliseconds;

constexpr int32_t kTlsRequest = 80'877'103;
constexpr size_t kHeaderBytes = 5;
constexpr size_t kReadBytes = size_t{128} << 10;
constexpr int32_t kLongestMessage = 1 << 30;

Error malformed() {
  return Error(ErrorKind::failed, "the server's answer is not in GaussDB's protocol").hint(kConnectHint);
}

Error tls_error(const std::string& reason) { return Error(ErrorKind::failed, reason).hint(kTlsHint); }

std::string library_reason() {
  const char* reason = ERR_reason_error_string(ERR_peek_last_error());
  ERR_clear_error();
  return reason == nullptr ? "no reason given" : reason;
}

// Returns 0, or the number of the error.
int connect_by(int socket, const addrinfo& address, Watchdog::Clock::time_point deadline, const Watchdog& watchdog) {
  if (connect(socket, address.ai_addr, address.ai_addrlen) != 0 && errno != EINPROGRESS) return errno;
  for (pollfd ready{.fd = socket, .events = POLLOUT}; poll(&ready, 1, 100) <= 0;) {
    watchdog.throw_if_interrupted();
    if (Watchdog::Clock::now() > deadline) return ETIMEDOUT;
  }
  int error = 0;
  socklen_t size = sizeof error;
  return getsockopt(socket, SOL_SOCKET, SO_ERROR, &error, &size) == 0 ? error : errno;
}

void limit_reads(int socket, milliseconds longest) {
  const timeval limit{.tv_sec = longest.count() / 1000, .tv_usec = longest.count() % 1000 * 1000};
  setsockopt(socket, SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof limit);
}

using TlsContext = std::unique_ptr<SSL_CTX, decltype(&SSL_CTX_free)>;

TlsContext tls_context(const Endpoint& endpoint) {
  TlsContext context(SSL_CTX_new(TLS_client_method()), SSL_CTX_free);
  const auto load = [&](const char* option, int (*read)(SSL_CTX*, const char*)) {
    const std::string path = endpoint.option(option);
    if (!path.empty() && read(context.get(), path.c_str()) != 1)
      throw Error(ErrorKind::failed, std::string("cannot use the ") + option + " " + path + ": " + library_reason());
    return !path.empty();
  };
  if (!load("sslrootcert", SSL_CTX_load_verify_file)) SSL_CTX_set_default_verify_paths(context.get());
  load("sslcert", SSL_CTX_use_certificate_chain_file);
  load("sslkey", [](SSL_CTX* of, const char* path) { return SSL_CTX_use_PrivateKey_file(of, path, SSL_FILETYPE_PEM); });
  if (endpoint.ssl_mode >= SslMode::verify_ca) SSL_CTX_set_verify(context.get(), SSL_VERIFY_PEER, nullptr);
  return context;
}

}  // namespace

std::string_view Body::bytes(size_t count) {
  if (count > rest.size()) throw malformed();
  const std::string_view taken = rest.substr(0, count);
  rest.remove_prefix(count);
  return taken;
}

std::string_view Body::text() {
  const std::string_view taken = bytes(rest.find('\0'));
  rest.remove_prefix(1);
  return taken;
}

int32_t Body::int32() { return load_big<int32_t>(bytes(sizeof(int32_t)).data()); }

int16_t Body::int16() { return load_big<int16_t>(bytes(sizeof(int16_t)).data()); }

std::string big_endian(int32_t value) {
  std::string bytes(sizeof value, '\0');
  postgres::store_big(bytes.data(), value);
  return bytes;
}

void Channel::Closer::operator()(BIO* chain) const { BIO_free_all(chain); }

Channel::Channel(const Endpoint& endpoint, Watchdog& watchdog, std::function<bool()> server_is_working) {
  const milliseconds patience = std::min<milliseconds>(watchdog.timeout(), kConnectTimeout);
  const addrinfo wanted{.ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  if (const int error = getaddrinfo(endpoint.host.c_str(), std::to_string(endpoint.port).c_str(), &wanted, &found))
    throw Error(ErrorKind::unreachable, gai_strerror(error));
  const std::unique_ptr<addrinfo, decltype(&freeaddrinfo)> addresses(found, freeaddrinfo);
  int error = EHOSTUNREACH;
  for (const addrinfo* address = found; address != nullptr && error != 0; address = address->ai_next) {
    socket_ = socket(address->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (socket_ < 0) continue;
    stream_.reset(BIO_new_socket(socket_, BIO_CLOSE));
    error = connect_by(socket_, *address, Watchdog::Clock::now() + patience, watchdog);
  }
  if (error != 0) throw Error(ErrorKind::unreachable, std::generic_category().message(error));
  const int on = 1;
  fcntl(socket_, F_SETFL, 0);
  setsockopt(socket_, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
  setsockopt(socket_, SOL_SOCKET, SO_KEEPALIVE, &on, sizeof on);
  limit_reads(socket_, patience);
  watch_.emplace(watchdog, socket_, std::move(server_is_working));
  if (endpoint.ssl_mode != SslMode::disable) start_tls(endpoint);
}

void Channel::logged_in() { limit_reads(socket_, {}); }

void Channel::start_tls(const Endpoint& endpoint) {
  put(std::nullopt, big_endian(kTlsRequest));
  flush();
  char answer = 0;  // read alone, so that no byte sent in clear can pass for part of the session
  if (BIO_read(stream_.get(), &answer, 1) != 1) throw_lost();
  if (answer == 'N' && endpoint.ssl_mode == SslMode::prefer) return;
  if (answer != 'S') throw answer == 'N' ? tls_error("the server does not offer TLS") : malformed();

  BIO* tls = BIO_new_ssl(tls_context(endpoint).get(), 1);
  stream_.reset(BIO_push(tls, stream_.release()));
  SSL* session = nullptr;
  BIO_get_ssl(tls, &session);
  if (endpoint.ssl_mode == SslMode::verify_full) SSL_set1_host(session, endpoint.host.c_str());
  if (BIO_do_handshake(tls) == 1) return;
  const long verdict = SSL_get_verify_result(session);
  if (verdict != X509_V_OK && endpoint.ssl_mode >= SslMode::verify_ca)
    throw tls_error(std::string("the server's certificate is not trusted: ") + X509_verify_cert_error_string(verdict));
  if (SSL_get_error(session, -1) != SSL_ERROR_SSL) throw_lost();
  throw tls_error("TLS failed: " + library_reason());
}

void Channel::throw_lost() const {
  const bool timed_out = BIO_should_retry(stream_.get()) != 0;
  ERR_clear_error();
  watch_->throw_if_broken_off();
  if (timed_out) throw Error(ErrorKind::unreachable, "timed out");
  throw Error(ErrorKind::transient, "the connection to the server was lost");
}

void Channel::put(std::optional<char> type, std::string_view body) {
  if (body.size() >= kLongestMessage) throw Error(ErrorKind::failed, "a row or a statement is larger than 1 GB");
  if (type) out_.push(*type);
  out_.append(big_endian(static_cast<int32_t>(body.size() + sizeof(int32_t))));
  out_.append(body);
}

void Channel::flush() {
  const auto waiting = watch_->wait();
  for (std::string_view left = out_.view(); !left.empty();) {
    size_t sent = 0;
    errno = 0;
    if (BIO_write_ex(stream_.get(), left.data(), left.size(), &sent) != 1 && errno != EINTR) throw_lost();
    left.remove_prefix(sent);
  }
  out_.clear();
}

void Channel::read_at_least(size_t size) {
  if (in_.size() - taken_ >= size) return;
  if (taken_ != 0) std::memmove(in_.data(), in_.data() + taken_, in_.size() - taken_);
  in_.resize(in_.size() - std::exchange(taken_, 0));
  const auto waiting = watch_->wait();
  while (in_.size() < size) {
    char* room = in_.room(kReadBytes);
    size_t received = 0;
    errno = 0;
    if (BIO_read_ex(stream_.get(), room, kReadBytes, &received) != 1 && errno != EINTR) throw_lost();
    in_.end_at(room + received);
  }
}

Message Channel::receive() {
  read_at_least(kHeaderBytes);
  const char type = in_.data()[taken_];
  const auto length = load_big<int32_t>(in_.data() + taken_ + 1);
  const bool is_known = std::string_view("123ACDEGHIKNRSTZcdnstv").contains(type);
  if (!is_known || length < 4 || length > kLongestMessage) throw malformed();
  read_at_least(1 + length);
  const std::string_view body = in_.view().substr(taken_ + kHeaderBytes, length - 4);
  taken_ += 1 + length;
  return {.type = type, .body = {body}};
}

}  // namespace penstock::gauss
