#include "server/platform.h"

#include <cstdlib>
#include <fstream>

#include "core/durable_file.h"

namespace penstock::server {
namespace {

std::filesystem::path lock_file(const Folders& folders) {
  make_private_folder(folders.root);
  return folders.root / "lock";
}

const std::filesystem::path& key_file(const Folders& folders, const FileLock& lock) {
  if (!lock.is_held()) {
    throw Error(ErrorKind::failed, "another server is using " + folders.root.string())
        .hint("stop it, or set PENSTOCK_HOME to another folder");
  }
  return folders.key;
}

}  // namespace

Platform::Platform(const std::filesystem::path& home)
    : folders(home),
      lock_(lock_file(folders), FileLock::Mode::exclusive, {}),
      vault(key_file(folders, lock_), !exists(folders.store)),
      store(folders.store) {
  if (const char* file = std::getenv("PENSTOCK_CLOCK_FILE")) clock_file_ = file;
  store.migrate();
}

int64_t Platform::now() const {
  using namespace std::chrono;
  if (clock_file_.empty()) return floor<milliseconds>(system_clock::now().time_since_epoch()).count();
  int64_t time = 0;
  if (!(std::ifstream(clock_file_) >> time)) throw Error(ErrorKind::failed, clock_file_.string() + " holds no time");
  return time;
}

std::filesystem::path Platform::uploads(int64_t project, const std::string& environment) const {
  std::filesystem::path folder = folders.uploads / std::to_string(project) / environment;
  create_directories(folder);
  return folder;
}

void Platform::audit(const Event& event) {
  store.insert("audit", {{"at", now()},
                         {"user", event.user},
                         {"action", event.action},
                         {"project_id", event.project_id},
                         {"project", store.value("SELECT name FROM projects WHERE id = ?", {event.project_id})},
                         {"subject", event.subject},
                         {"detail", event.detail}});
}

void Platform::wake() {
  const std::scoped_lock lock(mutex_);
  is_woken_ = true;
  woken_.notify_all();
}

void Platform::wait_for_wake(std::chrono::milliseconds longest, const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  woken_.wait_for(lock, stop, longest, [this] { return is_woken_; });
  is_woken_ = false;
}

}  // namespace penstock::server
