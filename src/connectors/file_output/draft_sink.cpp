#include "connectors/file_output/draft_sink.h"

#include <fcntl.h>
#include <unistd.h>

#include <fstream>
#include <iostream>

#include "connectors/files/file_set.h"

namespace penstock::file_output {
namespace {

constexpr std::string_view kStandardOutput = "/dev/stdout", kNowhere = "/dev/null";

class DraftWriter : public Writer {
 public:
  explicit DraftWriter(Draft& draft) : draft_(draft) {}
  void write(const Batch& batch, size_t begin, size_t end) override { draft_.write(batch, begin, end); }
  void flush() override {}

 private:
  Draft& draft_;
};

// Rows are printed once all are there, so that a retry prints none twice.
class DeviceSink : public DraftSink {
 public:
  DeviceSink(const FileOutputOptions& options, const SessionContext& context) : DraftSink(options, context) {
    if (options.format == FileFormat::parquet)
      throw Error(ErrorKind::invalid, options.path + " takes CSV or JSON Lines");
    draft_file_ = kNowhere;
    if (options.path == kNowhere) return;
    printed_ = open(context.spill_folder.c_str(), O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
    if (printed_ < 0) throw Error(ErrorKind::failed, "cannot make a file in " + context.spill_folder.string());
    draft_file_ = "/proc/self/fd/" + std::to_string(printed_);
  }
  DeviceSink(const DeviceSink&) = delete;
  DeviceSink& operator=(const DeviceSink&) = delete;
  ~DeviceSink() override {
    if (printed_ >= 0) close(printed_);
  }

  void publish(const Table& /*model*/, const TableName& /*staged_as*/) override {
    close_draft();
    if (printed_ < 0) return;
    std::ifstream rows(draft_file_, std::ios::binary);
    std::string block(size_t{1} << 16, '\0');
    while (const std::streamsize size = rows.read(block.data(), std::ssize(block)).gcount())
      std::cout.write(block.data(), size);
    if (!std::cout.flush()) throw Error(ErrorKind::failed, "cannot write to standard output");
  }

 private:
  int printed_ = -1;  // a file without a name
};

}  // namespace

// A write that meets a bad row leaves nothing, so there is nothing to undo.
Sink::Traits DraftSink::traits() const {
  return {.batch = {.rows = 65'536, .bytes = size_t{32} << 20},
          .many_sessions = false,
          .savepoints = !options_.quotes || !options_.encoding.empty(),
          .always_new = true};
}

std::vector<Table> DraftSink::describe(std::span<const TableName> names) {
  std::vector<Table> tables;
  if (draft_) tables.push_back({.name = names.front(), .fields = draft_->fields()});
  return tables;
}

void DraftSink::create(const Table& model, const CreateOptions& /*options*/,
                       const std::optional<TableName>& /*staged_as*/) {
  const FileFormat format = files::format_of(options_.format, options_.path);
  if (format != FileFormat::csv &&
      (!options_.quotes || !(options_.encoding + options_.null_text + options_.date_format).empty()))
    throw Error(ErrorKind::invalid, "quote, encoding, null_text and date_format apply only to CSV");
  if (format == FileFormat::parquet) {
    draft_ = start_parquet(draft_file_, model.fields, options_, context_);
  } else {
    draft_ = (format == FileFormat::jsonl ? start_json_lines : start_csv)(draft_file_, model.fields, options_);
  }
}

std::unique_ptr<Writer> DraftSink::open_writer(const WritePlan& /*plan*/) {
  return std::make_unique<DraftWriter>(*draft_);
}

void DraftSink::close_draft() {
  draft_->close();
  draft_.reset();
}

std::unique_ptr<Sink> open_device(const FileOutputOptions& options, const SessionContext& context) {
  if (options.path != kStandardOutput && options.path != kNowhere) return nullptr;
  return std::make_unique<DeviceSink>(options, context);
}

}  // namespace penstock::file_output
