#pragma once

#include <sys/types.h>

#include <chrono>
#include <optional>
#include <string>

#include "server/platform.h"

namespace penstock::server {

// A worker: this program again, as `penstock worker`. It gets one request, secrets included, on its standard input, and
// answers in lines of JSON: {log}, {progress}, and last of all {result} or {error}. It stops when its input closes, so
// it never outlives the server for long.
class Child {
 public:
  Child(const Folders& folders, const Json& request);
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child();  // kills it

  using Deadline = std::chrono::steady_clock::time_point;
  // Null once the worker has gone. Throws when the deadline passes.
  Json receive(Deadline deadline = Deadline::max());
  void stop() const;  // from any thread

 private:
  int socket_ = -1;
  pid_t process_ = 0;
  std::string received_;
};

// Has a worker do something brief, and returns its result with its `notices`. Its error is a refusal.
Json ask_worker(const Folders& folders, const Json& request, std::chrono::seconds limit = std::chrono::seconds(60));

}  // namespace penstock::server
