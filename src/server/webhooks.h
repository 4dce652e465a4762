#pragma once

#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>

#include "server/platform.h"

namespace penstock::server {

// Posts `event` as JSON, and returns the status of the reply.
int post_to_webhook(const std::string& url, const Json& event, const std::stop_token& stop = {});

// Tells a project's webhook about its runs, on a thread of its own. The run's log says if that fails.
class Webhooks {
 public:
  explicit Webhooks(Platform& platform);
  ~Webhooks();  // waits a few seconds for what is still to be delivered

  void report(const Json& run, const std::string& event, const std::string& what_happened);

 private:
  void deliver_all(const std::stop_token& stop);
  void deliver(const Json& letter, const std::stop_token& stop);

  Platform& platform_;
  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::deque<Json> letters_;
  std::jthread thread_;
};

}  // namespace penstock::server
