#pragma once

#include <condition_variable>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <vector>

#include "core/watchdog.h"
#include "http/client.h"
#include "pipeline/transform_options.h"

namespace penstock::transforms {

// An endpoint that answers as OpenAI's /embeddings does. Thread-safe: a caller waits while `concurrency` requests are
// under way.
class EmbeddingService {
 public:
  EmbeddingService(EmbedStep options, Watchdog& watchdog);

  // The packed floats for each text, in order, from one request that is repeated while the service is busy or away.
  // Throws ErrorKind::data if the service refuses what was sent.
  std::vector<std::string> embed(std::span<const std::string_view> texts);

 private:
  http::Reply send(const std::string& body);
  [[nodiscard]] std::string describe_refusal(const http::Reply& reply) const;

  EmbedStep options_;
  Watchdog& watchdog_;
  std::string url_;
  std::atomic<bool> has_answered_ = false;
  std::mutex mutex_;
  std::condition_variable freed_;
  std::vector<std::unique_ptr<http::Client>> idle_;
};

}  // namespace penstock::transforms
