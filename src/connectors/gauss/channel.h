#pragma once

#include <openssl/types.h>

#include <memory>
#include <optional>
#include <string_view>

#include "core/connector.h"

namespace penstock::gauss {

// The body of a message, read from its start. Reading past its end throws.
struct Body {
  std::string_view rest;

  std::string_view bytes(size_t count);
  std::string_view text();  // up to a NUL
  int32_t int32();
  int16_t int16();
};

struct Message {
  char type;
  Body body;  // valid until the next message is received
};

// The messages of PostgreSQL's protocol, over TCP or TLS. libpq cannot carry them here: it has no way to take a
// connection that another has logged in, and cannot do GaussDB's login itself.
class Channel {
 public:
  // Until logged_in(), no wait is longer than a login may take.
  Channel(const Endpoint& endpoint, Watchdog& watchdog, std::function<bool()> server_is_working);
  void logged_in();

  // Queues a message. The first of a connection has no type.
  void put(std::optional<char> type, std::string_view body);
  void flush();
  Message receive();

 private:
  void start_tls(const Endpoint& endpoint);
  void read_at_least(size_t size);
  [[noreturn]] void throw_lost() const;

  struct Closer {
    void operator()(BIO* chain) const;
  };
  std::unique_ptr<BIO, Closer> stream_;
  int socket_ = -1;  // closed with the stream
  std::optional<Watchdog::Watch> watch_;
  Buffer out_, in_;
  size_t taken_ = 0;  // of in_
};

std::string big_endian(int32_t value);

}  // namespace penstock::gauss
