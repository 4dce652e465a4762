#pragma once

#include <mutex>

#include "spark/channel.h"
#include "spark/protocol.h"

namespace penstock::spark {

// A try's end of its connection to the coordinator. Thread-safe.
class Line {
 public:
  Line(const std::string& host, int port, std::string key)
      : socket_(Socket::connect_to(host, port, kTimeout)), channel_(socket_, std::move(key), Channel::End::task) {}

  void tell(const Request& request) {
    const std::scoped_lock lock(mutex_);
    channel_.send(to_bytes(request));
  }

  template <typename Reply>
  Reply ask(const Request& request) {
    const std::scoped_lock lock(mutex_);
    channel_.send(to_bytes(request));
    return from_bytes<Reply>(channel_.receive());
  }

  Verdict await(const Request& request) {
    Verdict verdict = Verdict::wait;
    while (verdict == Verdict::wait) verdict = ask<Verdict>(request);
    return verdict;
  }

  Order take_order() { return from_bytes<Order>(channel_.receive()); }  // before any other thread uses the line

 private:
  static constexpr std::chrono::seconds kTimeout{120};

  Socket socket_;
  Channel channel_;
  std::mutex mutex_;
};

}  // namespace penstock::spark
