#pragma once

#include <cstdio>
#include <filesystem>
#include <memory>
#include <string>

#include "core/connector.h"

namespace penstock::files {

// An open file of plain bytes. One that is compressed, is not UTF-8 or has a byte-order mark is first
// copied to a temporary file. DuckDB could decompress it, but takes a file that was cut short for a whole one.
class PlainFile {
 public:
  PlainFile(const std::filesystem::path& path, const std::string& encoding, const SessionContext& context);

  // A name for the open file in which DuckDB sees no glob, partition or extension.
  [[nodiscard]] std::string alias() const;
  [[nodiscard]] std::string head(size_t bytes) const;
  size_t read(size_t start, char* out, size_t bytes) const;  // returns how many there were
  [[nodiscard]] size_t size() const;

 private:
  struct Close {
    void operator()(std::FILE* file) const { std::fclose(file); }
  };
  using Handle = std::unique_ptr<std::FILE, Close>;

  // Replaces the file with what `convert` writes as it reads it.
  template <typename Convert>
  void rewrite(const SessionContext& context, Convert convert);

  Handle file_;
};

}  // namespace penstock::files
