#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "core/buffer.h"
#include "core/temp_file.h"

namespace penstock::streamload {

// The bytes of one request. Those that outgrow their share of memory wait on disk.
class Body {
 public:
  Buffer& tail() { return tail_; }
  [[nodiscard]] const Buffer& tail() const { return tail_; }
  // Call this only between rows.
  void spill_past(size_t memory);
  void clear();

  [[nodiscard]] size_t size() const { return spilled_ + tail_.size(); }
  [[nodiscard]] bool has_spilled() const { return spilled_ != 0; }
  void read(uint64_t offset, char* out, size_t size) const;
  // Each piece holds whole rows.
  void for_each_piece(const std::function<void(std::string_view)>& visit) const;

 private:
  std::unique_ptr<TempFile> file_;
  std::vector<size_t> piece_sizes_;
  size_t spilled_ = 0;
  Buffer tail_;
};

}  // namespace penstock::streamload
