#pragma once

#include "connectors/file_output/format.h"

namespace penstock::file_output {

// Writes a draft. What becomes of that is the subclass's business.
class DraftSink : public Sink {
 public:
  DraftSink(FileOutputOptions options, const SessionContext& context)
      : options_(std::move(options)), context_(context) {}

  [[nodiscard]] Traits traits() const override;
  std::string default_space() override { return {}; }
  Names list_spaces() override { return {}; }
  std::vector<Entry> list_tables(const std::string& /*space*/) override { return {}; }
  std::vector<Table> describe(std::span<const TableName> names) override;

  void create(const Table& model, const CreateOptions& options, const std::optional<TableName>& staged_as) override;
  void drop(const TableName& /*table*/) override {}
  std::unique_ptr<Writer> open_writer(const WritePlan& plan) override;
  void begin() override {}
  void commit() override {}

 protected:
  void close_draft();
  void discard_draft() { draft_.reset(); }  // after which nothing touches its file

  FileOutputOptions options_;
  const SessionContext& context_;
  std::filesystem::path draft_file_;

 private:
  std::unique_ptr<Draft> draft_;
};

// For /dev/stdout and /dev/null; null for any other path.
std::unique_ptr<Sink> open_device(const FileOutputOptions& options, const SessionContext& context);

}  // namespace penstock::file_output
