#pragma once

#include <condition_variable>
#include <mutex>
#include <thread>

#include "server/platform.h"

namespace penstock::server {

// Posts `event` as JSON, and returns the status of the reply.
int post_to_webhook(const std::string& url, const Json& event, const std::stop_token& stop = {});

// Tells a project's webhook about its runs, on a thread of its own. The run's log says if that fails. What is still to
// be told waits in the store, and projects take turns, so that a dead webhook holds up no other for long.
class Webhooks {
 public:
  explicit Webhooks(Platform& platform);

  void report(const Json& run, const std::string& event, const std::string& what_happened);

 private:
  void deliver_all(const std::stop_token& stop);
  void deliver(const Json& letter, const std::stop_token& stop);

  Platform& platform_;
  std::mutex mutex_;
  std::condition_variable_any posted_;
  bool has_news_ = false;
  std::jthread thread_;
};

}  // namespace penstock::server
