#pragma once

#include <functional>
#include <optional>
#include <string>

#include "connectors/changes/patience.h"
#include "connectors/pgoutput/lsn.h"
#include "connectors/postgres/connection.h"

namespace penstock::pgoutput {

// A replication connection that reads one slot.
class Feed {
 public:
  // `is_working` is asked whether a silent server process is busy, with a large transaction for example.
  Feed(const Endpoint& endpoint, const SessionContext& context, std::function<bool(int pid)> is_working);

  // The slot and the publication have the same name.
  void start(const std::string& name, Lsn from, bool binary);

  struct Message {
    std::string_view body;  // from pgoutput, valid until the next call; or else empty
    Lsn sent = 0;           // if there is no body: how far the server has come
  };
  std::optional<Message> next();  // nothing if none has been received whole
  // False if the deadline came first.
  bool wait(changes::Clock::time_point deadline);

  void acknowledge(Lsn safe);
  void report_if_due(changes::Clock::time_point now);

 private:
  void report(bool wants_reply);

  const Watchdog& watchdog_;
  postgres::Connection connection_;
  std::function<bool(int pid)> is_working_;
  Lsn received_ = 0, safe_ = 0;
  bool was_busy_ = false;
  changes::Clock::time_point report_due_;
  changes::Clock::duration silence_{};
};

}  // namespace penstock::pgoutput
