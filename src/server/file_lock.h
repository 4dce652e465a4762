#pragma once

#include <chrono>
#include <filesystem>

namespace penstock::server {

// A lock on a whole file, which ends with its process. It is of the kind that DuckDB takes on a database.
class FileLock {
 public:
  enum class Mode : uint8_t { shared, exclusive };  // an exclusive one creates its file
  FileLock(const std::filesystem::path& file, Mode mode, std::chrono::seconds patience);
  FileLock(const FileLock&) = delete;
  FileLock& operator=(const FileLock&) = delete;
  ~FileLock();

  [[nodiscard]] bool is_held() const { return is_held_; }

 private:
  int descriptor_;
  bool is_held_ = false;
};

}  // namespace penstock::server
