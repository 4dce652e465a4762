#include "core/durable_file.h"

#include <fcntl.h>
#include <unistd.h>

#include <fmt/format.h>
#include <fstream>

#include "core/error.h"

namespace penstock {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void fail(const fs::path& path, std::error_code cause = {errno, std::generic_category()}) {
  throw Error(ErrorKind::failed, fmt::format("cannot write {}: {}", path.string(), cause.message()))
      .hint("check that the folder can be written to and has room; PENSTOCK_HOME chooses the one for checkpoints");
}

void write_durably(const fs::path& file, std::string_view text, std::ios::openmode mode) {
  make_private_folder(file.parent_path());
  if (!(std::ofstream(file, mode) << text << std::flush)) fail(file);
  sync_to_disk(file);
}

}  // namespace

void make_private_folder(const fs::path& folder) {
  std::error_code cause;
  if (fs::create_directories(folder, cause)) fs::permissions(folder, fs::perms::owner_all, cause);
  if (cause) fail(folder, cause);
}

void sync_to_disk(const fs::path& path) {
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  const bool synced = descriptor >= 0 && fsync(descriptor) == 0;
  if (descriptor >= 0) close(descriptor);
  if (!synced) fail(path);
}

void append_durably(const fs::path& file, std::string_view text) {
  write_durably(file, text, std::ios::app);
  sync_to_disk(file.parent_path());
}

void replace_durably(const fs::path& file, std::string_view text) {
  const fs::path draft = fmt::format("{}.{}", file.string(), getpid());
  try {
    write_durably(draft, text, std::ios::trunc);
  } catch (const Error&) {
    unlink(draft.c_str());
    throw;
  }
  if (std::rename(draft.c_str(), file.c_str()) != 0) fail(file);
  sync_to_disk(file.parent_path());
}

}  // namespace penstock
