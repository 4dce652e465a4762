#pragma once

#include <filesystem>
#include <memory>

#include "core/connector.h"
#include "core/file_options.h"

namespace penstock::file_output {

// A file being written.
class Draft {
 public:
  virtual ~Draft() = default;
  [[nodiscard]] virtual const Schema& fields() const = 0;  // what it can hold of those it was given
  virtual void write(const Batch& batch, size_t begin, size_t end) = 0;
  virtual void close() = 0;
};

// `file` is where the bytes go; options.path only tells the separator and the compression.
std::unique_ptr<Draft> start_csv(const std::filesystem::path& file, const Schema& fields,
                                 const FileOutputOptions& options);
std::unique_ptr<Draft> start_json_lines(const std::filesystem::path& file, const Schema& fields,
                                        const FileOutputOptions& options);
std::unique_ptr<Draft> start_parquet(const std::filesystem::path& file, const Schema& fields,
                                     const FileOutputOptions& options, const SessionContext& context);

Compression compression_of(const FileOutputOptions& options);

}  // namespace penstock::file_output
