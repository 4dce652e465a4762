#include "server/backup.h"

#include <fmt/format.h>

#include "core/durable_file.h"
#include "pipeline/mistakes.h"
#include "server/platform.h"

namespace penstock::server {
namespace {

namespace fs = std::filesystem;

constexpr std::chrono::seconds kWriterPatience{60};

std::vector<fs::path> files_under(const fs::path& folder) {
  std::vector<fs::path> files;
  if (!exists(folder)) return files;
  for (const auto& entry : fs::recursive_directory_iterator(folder)) {
    if (entry.is_regular_file()) files.push_back(entry.path());
  }
  return files;
}

class Backup {
 public:
  Backup(const fs::path& home, const fs::path& target) : from_(home), to_(target) {}

  Names make() && {
    make_private_folder(to_.root);
    Store(from_.store).execute("VACUUM INTO ?", {to_.store.string()});
    sync_to_disk(to_.store);
    copy(from_.key);
    for (const fs::path& file : files_under(from_.rejects)) copy(file);
    // Before the files and databases: a position must never be ahead of the rows that it vouches for.
    for (const fs::path& file : files_under(from_.state)) {
      if (file.filename() == "lock" && file.parent_path().parent_path() == from_.state) copy_state(file);
    }
    for (const fs::path& file : files_under(from_.uploads)) {
      if (!file.filename().string().starts_with('.')) copy(file);  // those are still being written
    }
    for (const fs::path& file : files_under(from_.databases)) {
      if (file.extension() == ".duckdb") copy_database(file);
    }
    return std::move(notices_);
  }

 private:
  void copy(const fs::path& file) const {
    const fs::path copied = to_.root / file.lexically_relative(from_.root);
    create_directories(copied.parent_path());
    std::error_code problem;
    if (copy_file(file, copied, problem)) return sync_to_disk(copied);
    if (exists(file)) throw fs::filesystem_error("cannot copy", file, copied, problem);
  }

  void copy_state(const fs::path& lock_file) {
    const FileLock lock(lock_file, FileLock::Mode::shared, {});
    if (lock.is_held()) {
      for (const fs::path& file : files_under(lock_file.parent_path())) copy(file);
    } else {
      notices_.push_back(fmt::format("{} is running, so its checkpoints are left out: after a restore it starts over",
                                     lock_file.parent_path().filename().string()));
    }
  }

  void copy_database(const fs::path& file) const {
    const FileLock lock(file, FileLock::Mode::shared, kWriterPatience);
    if (!lock.is_held()) {
      throw Error(ErrorKind::failed, "a run is still writing to the embedded database " + file.string())
          .hint("back up when it has ended");
    }
    copy(file);
    copy(file.string() + ".wal");
  }

  Folders from_, to_;
  Names notices_;
};

}  // namespace

Names back_up(const fs::path& home, const fs::path& target) {
  if (!exists(Folders(home).store))
    throw mistake("there is no server's data in " + home.string(), "set PENSTOCK_HOME as the server has it");
  const fs::path finished = Folders(target).root, unfinished = target / ".penstock-backup";
  if (exists(finished)) throw mistake(target.string() + " already holds a server's data", "name a new folder");
  remove_all(unfinished);
  Names notices = Backup(home, unfinished).make();
  rename(Folders(unfinished).root, finished);
  remove(unfinished);
  sync_to_disk(target);
  return notices;
}

}  // namespace penstock::server
