#include "engine/packed_reader.h"

namespace penstock {

void PackedReader::start(const Scan& scan, const Split& split) {
  scan_ = &scan;
  split_ = split;
  next_ = chunk_.rows = taken_ = 0;
}

bool PackedReader::read(Batch& batch) {
  for (size_t bytes = 0; !batch.full(bytes);) {
    if (taken_ == chunk_.rows) {
      if (!fetch_(*scan_, split_, next_++, packed_)) return false;
      unpack_rows(packed_, scan_->fields, chunk_);
      taken_ = 0;
    }
    const size_t end = std::min(chunk_.rows, taken_ + batch.capacity() - batch.rows);
    for (size_t i = 0; i < chunk_.columns.size(); ++i)
      batch.columns[i].copy_rows(batch.rows, chunk_.columns[i], taken_, end);
    bytes += chunk_.bytes(taken_, end);
    batch.rows += end - std::exchange(taken_, end);
  }
  return true;
}

}  // namespace penstock
