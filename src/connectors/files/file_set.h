#pragma once

#include <filesystem>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "connectors/duckdb/session.h"
#include "connectors/files/plain_file.h"
#include "core/file_options.h"

namespace penstock::files {

// The files of one input, in the order of their names, and the means to read them.
class FileSet {
 public:
  FileSet(FileOptions options, const SessionContext& context);

  [[nodiscard]] const FileOptions& options() const { return options_; }
  [[nodiscard]] const SessionContext& context() const { return context_; }
  [[nodiscard]] const std::vector<std::filesystem::path>& paths() const { return paths_; }
  [[nodiscard]] std::string table_name() const;
  [[nodiscard]] FileFormat format() const;
  [[nodiscard]] size_t max_row_bytes() const;
  // Penstock's own readers hold one row where DuckDB holds many, so that may be longer.
  [[nodiscard]] size_t max_line_bytes() const { return 4 * max_row_bytes(); }

  std::shared_ptr<const PlainFile> open(size_t index);

  // A file, and a session in which to query it.
  struct Open {
    std::shared_ptr<const PlainFile> file;
    std::unique_ptr<duckdb::Session> session;
    size_t row_bytes = 0;  // room for the longest row that the file may hold
  };
  Open open_in_duckdb(size_t index);

  // Runs `work`, and names the file in any Error that it throws.
  template <typename Work>
  decltype(auto) about(size_t index, Work&& work) const {
    try {
      return std::forward<Work>(work)();
    } catch (const Error& error) {
      throw explain(error, paths_[index]);
    }
  }

 private:
  [[nodiscard]] Error explain(const Error& error, const std::filesystem::path& path) const;

  FileOptions options_;
  const SessionContext& context_;
  std::vector<std::filesystem::path> paths_;
  std::mutex mutex_;
  std::shared_ptr<duckdb::Database> database_;
  // The last file stays open, so that a single one is unpacked only once.
  size_t last_index_ = 0;
  std::shared_ptr<const PlainFile> last_;
};

Compression compression_named(const std::filesystem::path& path);  // by its extension
// The extension in lower case, past any that names a compression: ".csv" for "a.CSV.gz".
std::string format_extension(const std::filesystem::path& path);
FileFormat format_of(FileFormat chosen, const std::filesystem::path& path);

}  // namespace penstock::files
