#pragma once

#include <memory>

#include "connectors/files/file_set.h"

namespace penstock::files {

// The rows of one file.
class RowStream {
 public:
  virtual ~RowStream() = default;
  // Puts some rows, perhaps none, in an empty batch. False once the file has ended, which may be after adding rows.
  virtual bool read(Batch& batch) = 0;
};

// A set of files read as one table. Making one examines them all; it does not change afterwards.
class Format {
 public:
  virtual ~Format() = default;
  [[nodiscard]] virtual const Schema& fields() const = 0;
  // `wanted` are fields of the table, in any order and in any type: a value that has none in that type is a fault.
  [[nodiscard]] virtual std::unique_ptr<RowStream> open(size_t file, const Schema& wanted) const = 0;
};

std::unique_ptr<Format> examine_csv(FileSet& files);
std::unique_ptr<Format> examine_json_lines(FileSet& files);
std::unique_ptr<Format> examine_parquet(FileSet& files);

// The entry for that column in the input's `fields`, if it has one.
const FileField* find_declared(const FileOptions& options, const std::string& column);

// Throws unless the columns of a later file are those of the first, in any order.
void require_same_columns(const Names& columns, const Names& first, const FileSet& files);

}  // namespace penstock::files
