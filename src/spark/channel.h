#pragma once

#include <memory>
#include <string>

#include "core/buffer.h"
#include "spark/socket.h"

struct ssl_st;

namespace penstock::spark {

std::string new_channel_key();

// What a Channel throws once its other end has gone, or has been silent for the socket's timeout.
struct ChannelLost : std::exception {
  [[nodiscard]] const char* what() const noexcept override { return "the connection to the coordinator was lost"; }
};

// Messages between a try and the coordinator, in TLS 1.3. Each end proves that it has the run's key.
class Channel {
 public:
  enum class End : uint8_t { coordinator, task };
  Channel(const Socket& socket, std::string key, End end);
  Channel(const Channel&) = delete;
  Channel& operator=(const Channel&) = delete;
  ~Channel() = default;

  void send(const Buffer& message);
  Buffer receive();

 private:
  void write(std::string_view bytes);
  void read(char* out, size_t size);

  std::string key_;
  std::unique_ptr<ssl_st, void (*)(ssl_st*)> tls_;
};

}  // namespace penstock::spark
