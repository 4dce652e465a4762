#pragma once

#include <atomic>
#include <cstdint>
#include <string_view>

namespace penstock {

// A file in $TMPDIR that has no name, so it goes with the process however that ends. Safe to share between threads.
class TempFile {
 public:
  TempFile();
  TempFile(const TempFile&) = delete;
  TempFile& operator=(const TempFile&) = delete;
  ~TempFile();

  uint64_t append(std::string_view bytes);  // returns where they start
  void read(uint64_t offset, char* out, size_t size) const;

 private:
  int descriptor_;
  std::atomic<uint64_t> size_ = 0;
};

}  // namespace penstock
