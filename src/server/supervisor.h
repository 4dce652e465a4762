#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <thread>

#include "server/child.h"
#include "server/platform.h"
#include "server/webhooks.h"

namespace penstock::server {

// Starts queued runs, each as a worker, and sees them to their end. All that it goes by is in the store, so a new one
// carries on where another was killed.
class Supervisor {
 public:
  explicit Supervisor(Platform& platform);
  ~Supervisor();  // stops the workers; streams start again with the next server

 private:
  struct Worker {
    Worker(const Folders& folders, const Json& request) : child(folders, request) {}
    Child child;
    Json ending;  // its last message; read it once `has_ended`
    std::atomic<bool> has_ended = false;
    std::jthread listener;
  };

  void tick();
  void collect_ended();
  void finish_orphans(const std::string& reason);
  void fire_due_schedules();
  void enforce_limits();
  void start_queued();
  void start(const Json& run);
  void listen(Worker& worker, const Json& run);
  void finish(int64_t id, const Json& ending);
  void prune();

  Platform& platform_;
  Webhooks webhooks_;
  std::map<int64_t, std::unique_ptr<Worker>> workers_;
  int64_t pruned_before_ = 0;
  std::jthread thread_;
};

}  // namespace penstock::server
