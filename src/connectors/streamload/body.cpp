#include "connectors/streamload/body.h"

#include <algorithm>

namespace penstock::streamload {

void Body::spill_past(size_t memory) {
  if (tail_.size() <= memory) return;
  if (!file_) file_ = std::make_unique<TempFile>();
  file_->append(tail_.view());
  piece_sizes_.push_back(tail_.size());
  spilled_ += tail_.size();
  tail_.clear();
}

void Body::clear() {
  file_.reset();
  piece_sizes_.clear();
  spilled_ = 0;
  tail_.clear();
}

void Body::read(uint64_t offset, char* out, size_t size) const {
  const size_t from_file = offset < spilled_ ? std::min(size, spilled_ - offset) : 0;
  if (from_file != 0) file_->read(offset, out, from_file);
  if (from_file != size) tail_.view().copy(out + from_file, size - from_file, offset + from_file - spilled_);
}

void Body::for_each_piece(const std::function<void(std::string_view)>& visit) const {
  Buffer piece;
  uint64_t offset = 0;
  for (const size_t size : piece_sizes_) {
    piece.resize(size);
    file_->read(std::exchange(offset, offset + size), piece.data(), size);
    visit(piece.view());
  }
  visit(tail_.view());
}

}  // namespace penstock::streamload
