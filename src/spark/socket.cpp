#include "spark/socket.h"

#include <fcntl.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <fmt/format.h>
#include <functional>
#include <memory>
#include <system_error>

#include "core/error.h"

namespace penstock::spark {
namespace {

void turn_on(const Socket& socket, int level, int option) {
  const int on = 1;
  setsockopt(socket.descriptor(), level, option, &on, sizeof on);
}

bool start_listening(const Socket& socket, const sockaddr* address, socklen_t size) {
  return bind(socket.descriptor(), address, size) == 0 && listen(socket.descriptor(), SOMAXCONN) == 0;
}

// The socket for the first of the host's addresses with which `use` succeeds.
Socket open_tcp(const char* action, const std::string& host, int port,
                const std::function<bool(const Socket&, const addrinfo&)>& use) {
  const addrinfo hints = {.ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  const int unknown = getaddrinfo(host.c_str(), std::to_string(port).c_str(), &hints, &found);
  const std::unique_ptr<addrinfo, decltype(&freeaddrinfo)> addresses(found, freeaddrinfo);
  std::string cause = gai_strerror(unknown);
  for (const addrinfo* address = found; address != nullptr; address = address->ai_next) {
    Socket socket(::socket(address->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0));
    turn_on(socket, IPPROTO_TCP, TCP_NODELAY);
    if (use(socket, *address)) return socket;
    cause = errno == EINPROGRESS ? "timed out" : std::generic_category().message(errno);
  }
  throw Error(ErrorKind::failed, fmt::format("cannot {} {}:{}: {}", action, host, port, cause));
}

}  // namespace

Socket::~Socket() {
  if (*this) close(descriptor_);
}

Socket Socket::listen_on(const std::string& host, int port) {
  return open_tcp("listen for tasks on", host, port, [](const Socket& socket, const addrinfo& address) {
    turn_on(socket, SOL_SOCKET, SO_REUSEADDR);
    return start_listening(socket, address.ai_addr, address.ai_addrlen);
  });
}

// By way of a descriptor, as the folder's own path may be too long for an address.
Socket Socket::listen_in(const std::string& folder, const std::string& name) {
  const Socket opened(open(folder.c_str(), O_PATH | O_CLOEXEC));
  sockaddr_un address = {.sun_family = AF_UNIX};
  fmt::format("/proc/self/fd/{}/{}", opened.descriptor(), name).copy(address.sun_path, sizeof address.sun_path - 1);
  Socket socket(::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
  if (!start_listening(socket, reinterpret_cast<const sockaddr*>(&address), sizeof address))
    throw std::system_error(errno, std::generic_category(), "cannot make a socket in " + folder);
  return socket;
}

Socket Socket::connect_to(const std::string& host, int port, std::chrono::milliseconds timeout) {
  return open_tcp("reach the coordinator at", host, port, [&](const Socket& socket, const addrinfo& address) {
    socket.set_timeout(timeout);
    return connect(socket.descriptor(), address.ai_addr, address.ai_addrlen) == 0;
  });
}

int Socket::port() const {
  sockaddr_in6 address = {};  // IPv4 has its port in the same place
  socklen_t size = sizeof address;
  getsockname(descriptor_, reinterpret_cast<sockaddr*>(&address), &size);
  return ntohs(address.sin6_port);
}

bool Socket::is_readable(std::chrono::milliseconds within) const {
  pollfd wanted = {.fd = descriptor_, .events = POLLIN};
  return poll(&wanted, 1, static_cast<int>(within.count())) > 0;
}

Socket Socket::accept(std::chrono::milliseconds within) const {
  return Socket(is_readable(within) ? accept4(descriptor_, nullptr, nullptr, SOCK_CLOEXEC) : -1);
}

void Socket::set_timeout(std::chrono::milliseconds timeout) const {
  const timeval time = {.tv_sec = timeout.count() / 1000, .tv_usec = timeout.count() % 1000 * 1000};
  for (const int option : {SO_RCVTIMEO, SO_SNDTIMEO}) setsockopt(descriptor_, SOL_SOCKET, option, &time, sizeof time);
}

void Socket::hang_up() const { shutdown(descriptor_, SHUT_RDWR); }

std::string host_name() {
  char name[256] = {};
  gethostname(name, sizeof name - 1);
  return name;
}

}  // namespace penstock::spark
