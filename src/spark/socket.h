#pragma once

#include <chrono>
#include <string>
#include <utility>

namespace penstock::spark {

class Socket {
 public:
  explicit Socket(int descriptor = -1) : descriptor_(descriptor) {}
  Socket(Socket&& other) noexcept : descriptor_(std::exchange(other.descriptor_, -1)) {}
  Socket& operator=(Socket&& other) noexcept {
    std::swap(descriptor_, other.descriptor_);
    return *this;
  }
  ~Socket();

  static Socket listen_on(const std::string& host, int port);  // 0 for any port
  static Socket listen_in(const std::string& folder, const std::string& name);
  static Socket connect_to(const std::string& host, int port, std::chrono::milliseconds timeout);

  explicit operator bool() const { return descriptor_ >= 0; }
  [[nodiscard]] int descriptor() const { return descriptor_; }
  [[nodiscard]] int port() const;
  [[nodiscard]] bool is_readable(std::chrono::milliseconds within = {}) const;
  [[nodiscard]] Socket accept(std::chrono::milliseconds within) const;  // false if nobody has come
  void set_timeout(std::chrono::milliseconds timeout) const;            // of each read and write
  void hang_up() const;                                                 // from any thread

 private:
  int descriptor_;
};

std::string host_name();

}  // namespace penstock::spark
