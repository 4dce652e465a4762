#pragma once

#include <condition_variable>
#include <filesystem>
#include <mutex>
#include <string>

#include "server/file_lock.h"
#include "server/refusal.h"
#include "server/secrets.h"
#include "server/store.h"

namespace penstock::server {

inline constexpr int64_t kSecond = 1000, kDay = 86'400 * kSecond;  // the server counts milliseconds since 1970

// Where things are under $PENSTOCK_HOME.
struct Folders {
  explicit Folders(const std::filesystem::path& home) : root(absolute(home / "server").lexically_normal()) {}

  std::filesystem::path root;
  std::filesystem::path store = root / "store.sqlite", key = root / "secrets.key";
  std::filesystem::path uploads = root / "uploads";      // by project and environment
  std::filesystem::path databases = root / "databases";  // the embedded ones, by source
  std::filesystem::path state = root / "state";          // checkpoints, by pipeline and environment
  std::filesystem::path rejects = root / "rejects";      // by run
};

// What every part of the server shares. Only one process has it for a home.
class Platform {
 public:
  explicit Platform(const std::filesystem::path& home);

  // The system's time, or else the number in the file that $PENSTOCK_CLOCK_FILE names.
  [[nodiscard]] int64_t now() const;
  std::filesystem::path uploads(int64_t project, const std::string& environment) const;  // creates it

  struct Event {
    std::string action, subject, detail;
    Json user, project_id;
  };
  void audit(const Event& event);

  void wake();  // has the supervisor look at the store now
  void wait_for_wake(std::chrono::milliseconds longest, const std::stop_token& stop);

  const Folders folders;

 private:
  FileLock lock_;
  std::filesystem::path clock_file_;
  std::mutex mutex_;
  std::condition_variable_any woken_;
  bool is_woken_ = false;

 public:
  const Vault vault;
  Store store;
};

}  // namespace penstock::server
