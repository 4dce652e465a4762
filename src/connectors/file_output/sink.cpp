#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <unistd.h>

#include "connectors/file_output/connector.h"
#include "connectors/file_output/draft_sink.h"
#include "connectors/files/file_set.h"
#include "core/durable_file.h"
#include "core/strings.h"

namespace penstock::file_output {
namespace {

namespace fs = std::filesystem;

Error failure(std::string_view action, const fs::path& path, std::error_code cause = {errno, std::generic_category()}) {
  return {ErrorKind::failed, fmt::format("cannot {} {}: {}", action, path.string(), cause.message())};
}

class FileSink : public DraftSink {
 public:
  FileSink(const FileOutputOptions& options, const SessionContext& context)
      : DraftSink(options, context), file_(fs::weakly_canonical(options.path)) {
    draft_file_ = file_.parent_path() / fmt::format(".{}{}", kWorkTablePrefix, digest(file_.filename().string()));
    if (exists(file_) && !is_regular_file(file_))
      throw Error(ErrorKind::invalid, file_.string() + " is not a file").hint("give the path of a file to write");
  }
  FileSink(const FileSink&) = delete;
  FileSink& operator=(const FileSink&) = delete;
  ~FileSink() override {
    discard_draft();
    release();
  }

  void check_privileges(const WritePlan& /*plan*/, WriteMode /*mode*/, bool /*exists*/) override {
    fs::path folder = file_.parent_path();
    while (!exists(folder)) folder = folder.parent_path();
    if (access(folder.c_str(), W_OK | X_OK) != 0) throw failure("write in", folder);
  }

  // Whoever has locked the draft owns it, and removes it unless it is published.
  bool lock(const std::string& /*name*/) override {
    std::error_code cause;
    create_directories(file_.parent_path(), cause);
    const int descriptor = cause ? -1 : open(draft_file_.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0666);
    if (descriptor < 0) throw cause ? failure("create", file_.parent_path(), cause) : failure("write", file_);
    // The name may have passed to another file while we opened it.
    if (flock(descriptor, LOCK_EX | LOCK_NB) == 0 &&
        fs::equivalent(draft_file_, fmt::format("/proc/self/fd/{}", descriptor), cause)) {
      descriptor_ = descriptor;
      if (exists(file_)) fs::permissions(draft_file_, status(file_).permissions() | fs::perms::owner_write);
      return true;
    }
    ::close(descriptor);
    return false;
  }

  void publish(const Table& /*model*/, const TableName& /*staged_as*/) override {
    close_draft();
    sync_to_disk(draft_file_);
    if (std::rename(draft_file_.c_str(), file_.c_str()) != 0) throw failure("write", file_);
    ::close(std::exchange(descriptor_, -1));
    sync_to_disk(file_.parent_path());
  }

 private:
  void release() {
    if (descriptor_ < 0) return;
    unlink(draft_file_.c_str());
    ::close(descriptor_);
  }

  fs::path file_;
  int descriptor_ = -1;
};

}  // namespace

Compression compression_of(const FileOutputOptions& options) {
  return options.compression == Compression::by_extension ? files::compression_named(options.path)
                                                          : options.compression;
}

std::unique_ptr<Sink> open_sink(const FileOutputOptions& options, const SessionContext& context) {
  if (auto device = open_device(options, context)) return device;
  return std::make_unique<FileSink>(options, context);
}

}  // namespace penstock::file_output
