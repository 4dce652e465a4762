#pragma once

#include <string>

namespace penstock::streamload {

// These servers have no named locks, so runs exclude each other only on one machine. The kernel frees the name when the
// process ends, however it does.
class MachineLock {
 public:
  explicit MachineLock(const std::string& name);
  MachineLock(const MachineLock&) = delete;
  MachineLock& operator=(const MachineLock&) = delete;
  ~MachineLock();

  [[nodiscard]] bool is_held() const { return held_; }

 private:
  int socket_;
  bool held_;
};

}  // namespace penstock::streamload
