#pragma once

#include <chrono>
#include <string>

#include "connectors/services/protobuf.h"
#include "core/connector.h"
#include "http/client.h"

namespace penstock::tablestore {

using protobuf::Message;
using protobuf::Request;

inline constexpr const char* kConditionFailed = "OTSConditionCheckFail";
inline constexpr const char* kNoSuchTable = "OTSObjectNotExist";

// An Error message of the service. It is `transient` if the request is worth sending again.
Error error_in(const Message& error);

// The tries of one request. They end when `settings.timeout` has passed without progress, or later for a new table.
class Tries {
 public:
  explicit Tries(Watchdog& watchdog) : watchdog_(watchdog) {}

  void pause_or_throw(const Error& error);
  void note_progress() { *this = Tries(watchdog_); }
  static bool leaves_doubt(const Error& error);  // whether what failed so may have been done all the same

 private:
  std::reference_wrapper<Watchdog> watchdog_;
  Watchdog::Clock::time_point start_ = Watchdog::Clock::now();
  size_t failures_ = 0;
};

// Signed calls over one connection.
class Service {
 public:
  Service(const Endpoint& endpoint, const SessionContext& context);

  [[nodiscard]] const std::string& instance() const { return instance_; }
  [[nodiscard]] Watchdog& watchdog() const { return watchdog_; }
  // Tries again when the service is busy or the outcome is unknown. The reply is valid until the next call.
  Message call(const std::string& operation, const Request& request);
  [[nodiscard]] bool may_have_run_twice() const { return may_have_run_twice_; }  // of the last call

 private:
  void exchange(const std::string& path, std::string_view body);

  Endpoint endpoint_;
  std::string instance_, secret_, token_;
  Watchdog& watchdog_;
  http::Client client_;
  std::string reply_;
  bool may_have_run_twice_ = false;
};

// The Base64 of the HMAC-SHA1 of the x-ots- headers, which are sorted and between those two texts.
std::string signature(std::string_view secret, std::string_view before,
                      const std::map<std::string, std::string>& headers, std::string_view after);

}  // namespace penstock::tablestore
