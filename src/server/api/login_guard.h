#pragma once

#include <cstdint>
#include <deque>
#include <mutex>
#include <string>

#include "server/secrets.h"

namespace penstock::server {

// Limits password guessing, without letting one client lock a user out for the others.
class LoginGuard {
 public:
  // Counts the try as a failure until it is forgiven, so that tries made at once count too. Refuses one too many.
  void admit(const std::string& name, const std::string& client, int64_t now);
  void forgive(const std::string& name, const std::string& client);

  const std::string setup_token = new_token();  // of use only while there is no user

 private:
  struct Failure {
    std::string name, client;
    int64_t at;
  };
  std::mutex mutex_;
  std::deque<Failure> failures_;
};

}  // namespace penstock::server
