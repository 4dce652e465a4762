#include "server/file_lock.h"

#include <fcntl.h>
#include <unistd.h>

#include <system_error>
#include <thread>

namespace penstock::server {

FileLock::FileLock(const std::filesystem::path& file, Mode mode, std::chrono::seconds patience)
    : descriptor_(open(file.c_str(), O_CLOEXEC | (mode == Mode::shared ? O_RDONLY : O_RDWR | O_CREAT), 0600)) {
  if (descriptor_ < 0) throw std::system_error(errno, std::generic_category(), "cannot open " + file.string());
  const struct flock whole = {.l_type = static_cast<short>(mode == Mode::shared ? F_RDLCK : F_WRLCK)};
  const auto deadline = std::chrono::steady_clock::now() + patience;
  while (true) {
    is_held_ = fcntl(descriptor_, F_OFD_SETLK, &whole) == 0;
    if (is_held_ || std::chrono::steady_clock::now() >= deadline) return;
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
  }
}

FileLock::~FileLock() { close(descriptor_); }

}  // namespace penstock::server
