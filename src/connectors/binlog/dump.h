#pragma once

#include <chrono>
#include <optional>
#include <string_view>

#include "connectors/binlog/position.h"
#include "connectors/changes/patience.h"
#include "connectors/mysql/connection.h"

namespace penstock::binlog {

// The events of a server's binlog from some position on, as a replica gets them. The client library only logs in: it
// would read the socket in small pieces, copy each event, and could not wait for a limited time.
class Dump {
 public:
  // With a `replica_id` the server waits for new events, and ends any other dump of that id. With 0 it stops at the
  // end.
  Dump(const Endpoint& endpoint, const SessionContext& context, const Position& from, uint32_t replica_id);

  // An event, valid until the next call. Nothing if none has been received whole.
  std::optional<std::string_view> next();
  // Receives more. False if the deadline came first.
  bool receive(changes::Clock::time_point deadline);
  // Nothing at the end of a dump that has one.
  std::optional<std::string_view> wait_for_next();

 private:
  void request(const Position& from, uint32_t replica_id);
  std::optional<std::string_view> next_message();
  size_t read_socket(char* out, size_t room);

  Watchdog& watchdog_;
  mysql::Connection connection_;
  std::string from_;
  Buffer received_;
  size_t taken_ = 0;  // of `received_`
  Buffer joined_;     // a message of several packets
  bool is_joining_ = false, has_ended_ = false;
  changes::Clock::duration silence_{};
};

}  // namespace penstock::binlog
