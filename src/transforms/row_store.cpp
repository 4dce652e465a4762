#include "transforms/row_store.h"

#include <algorithm>

namespace penstock::transforms {
namespace {

constexpr size_t kLeastRead = size_t{1} << 10, kMostReadAhead = size_t{512} << 10;

}  // namespace

void RowStore::settle() {
  if (!file_ && workspace_.borrow(window_.size() - borrowed_)) {
    borrowed_ = window_.size();
    return;
  }
  if (!file_) file_.emplace();
  file_->append(window_.view());
  window_start_ = file_size_ += window_.size();
  window_.clear();
  if (borrowed_ == 0) return;
  window_ = Buffer();
  workspace_.give_back(std::exchange(borrowed_, 0));
}

std::string_view RowStore::get(size_t address) {
  const auto size = load<size_t>(look_at(address, sizeof(size_t)));
  return {look_at(address + sizeof(size_t), size), size};
}

// Reads further ahead for as long as the rows are asked for in their order.
const char* RowStore::look_at(size_t address, size_t size) {
  const size_t window_end = window_start_ + window_.size();
  if (address < window_start_ || address + size > window_end) {
    const bool follows = address >= window_start_ && address <= window_end + kLeastRead;
    const size_t ahead = std::clamp(follows ? 2 * window_.size() : 0, kLeastRead, kMostReadAhead);
    window_.resize(std::min(std::max(size, ahead), file_size_ - address));
    file_->read(address, window_.data(), window_.size());
    window_start_ = address;
  }
  return window_.data() + (address - window_start_);
}

}  // namespace penstock::transforms
