#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <unistd.h>

#include "connectors/file_output/connector.h"
#include "connectors/file_output/format.h"
#include "connectors/files/file_set.h"
#include "core/durable_file.h"
#include "core/strings.h"

namespace penstock::file_output {
namespace {

namespace fs = std::filesystem;

Error failure(std::string_view action, const fs::path& path, std::error_code cause = {errno, std::generic_category()}) {
  return {ErrorKind::failed, fmt::format("cannot {} {}: {}", action, path.string(), cause.message())};
}

class DraftWriter : public Writer {
 public:
  explicit DraftWriter(Draft& draft) : draft_(draft) {}
  void write(const Batch& batch, size_t begin, size_t end) override { draft_.write(batch, begin, end); }
  void flush() override {}

 private:
  Draft& draft_;
};

class FileSink : public Sink {
 public:
  FileSink(FileOutputOptions options, const SessionContext& context)
      : options_(std::move(options)),
        context_(context),
        file_(fs::weakly_canonical(options_.path)),
        draft_file_(file_.parent_path() / fmt::format(".{}{}", kWorkTablePrefix, digest(file_.filename().string()))) {
    if (exists(file_) && !is_regular_file(file_))
      throw Error(ErrorKind::invalid, file_.string() + " is not a file").hint("give the path of a file to write");
  }
  FileSink(const FileSink&) = delete;
  FileSink& operator=(const FileSink&) = delete;
  ~FileSink() override { release(); }

  [[nodiscard]] Traits traits() const override {
    return {.batch = {.rows = 65'536, .bytes = size_t{32} << 20},
            .many_sessions = false,
            .savepoints = false,
            .always_new = true};
  }

  std::string default_space() override { return {}; }
  Names list_spaces() override { return {}; }
  std::vector<Entry> list_tables(const std::string& /*space*/) override { return {}; }
  std::vector<Table> describe(std::span<const TableName> names) override {
    std::vector<Table> tables;
    if (draft_) tables.push_back({.name = names.front(), .fields = draft_->fields()});
    return tables;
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

  void drop(const TableName& /*table*/) override {}

  void create(const Table& model, const penstock::CreateOptions& /*options*/,
              const std::optional<TableName>& /*staged_as*/) override {
    switch (files::format_of(options_.format, options_.path)) {
      case FileFormat::parquet:
        draft_ = start_parquet(draft_file_, model.fields, options_, context_);
        break;
      case FileFormat::jsonl:
        draft_ = start_json_lines(draft_file_, model.fields, options_);
        break;
      default:
        draft_ = start_csv(draft_file_, model.fields, options_);
    }
  }

  std::unique_ptr<Writer> open_writer(const WritePlan& /*plan*/) override {
    return std::make_unique<DraftWriter>(*draft_);
  }

  void publish(const Table& /*model*/, const TableName& /*staged_as*/) override {
    draft_->close();
    draft_.reset();
    sync_to_disk(draft_file_);
    if (std::rename(draft_file_.c_str(), file_.c_str()) != 0) throw failure("write", file_);
    ::close(std::exchange(descriptor_, -1));
    sync_to_disk(file_.parent_path());
  }

  void begin() override {}
  void commit() override {}

 private:
  void release() {
    if (descriptor_ < 0) return;
    unlink(draft_file_.c_str());
    ::close(descriptor_);
  }

  FileOutputOptions options_;
  const SessionContext& context_;
  fs::path file_, draft_file_;
  int descriptor_ = -1;
  std::unique_ptr<Draft> draft_;
};

}  // namespace

Compression compression_of(const FileOutputOptions& options) {
  if (options.compression != Compression::by_extension) return options.compression;
  const std::string extension = lower(fs::path(options.path).extension().string());
  if (extension == ".gz" || extension == ".gzip") return Compression::gzip;
  return extension == ".zst" || extension == ".zstd" ? Compression::zstd : Compression::none;
}

std::unique_ptr<Sink> open_sink(const FileOutputOptions& options, const SessionContext& context) {
  return std::make_unique<FileSink>(options, context);
}

}  // namespace penstock::file_output
