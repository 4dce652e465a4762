#pragma once

#include "server/platform.h"
#include "server/webhooks.h"

namespace penstock::server {

// Turns the messages of a run's worker into its counts, rates, samples and log, none of which grows without limit.
class RunRecorder {
 public:
  RunRecorder(Platform& platform, Webhooks& webhooks, Json run)
      : platform_(platform), webhooks_(webhooks), run_(std::move(run)), id_(run_["id"].integer()) {}

  void record(const Json& message);

 private:
  void log(const std::string& text);
  void count(Json progress);
  void sample(const Json& progress);
  void watch_lag(const Json& lag);

  Platform& platform_;
  Webhooks& webhooks_;
  Json run_;
  int64_t id_;
  Json last_, last_sampled_;  // earlier progress
  size_t lines_ = 0, samples_ = 0;
  int64_t sample_interval_ = 400;  // milliseconds
  bool is_lagging_ = false;
};

}  // namespace penstock::server
