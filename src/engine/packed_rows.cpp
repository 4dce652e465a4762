#include "engine/packed_rows.h"

#include "core/row_bytes.h"

namespace penstock {

void pack_rows(const Batch& batch, PackedRows& out) {
  const std::vector<size_t> columns = first_columns(batch.columns.size());
  out.count = batch.rows;
  out.bytes.clear();
  for (size_t row = 0; row < batch.rows; ++row) pack_row(batch, columns, row, out.bytes);
}

RowFile::Chunk RowFile::append(const PackedRows& rows) {
  return {.offset = file_.append(rows.bytes.view()), .size = rows.bytes.size(), .rows = rows.count};
}

void RowFile::read(const Chunk& chunk, PackedRows& out) const {
  out.count = chunk.rows;
  out.bytes.resize(chunk.size);
  file_.read(chunk.offset, out.bytes.data(), chunk.size);
}

void PackedReader::start(const Scan& scan, const Split& split) {
  scan_ = &scan;
  split_ = split;
  columns_ = first_columns(scan.fields.size());
  next_ = chunk_.count = 0;
}

bool PackedReader::read(Batch& batch) {
  for (size_t bytes = 0; !batch.full(bytes); --chunk_.count) {
    if (chunk_.count == 0) {
      if (!fetch_(*scan_, split_, next_++, chunk_)) return false;
      unread_ = chunk_.bytes.view();
    }
    const size_t before = unread_.size();
    unread_ = unpack_row(unread_, columns_, batch.rows++, batch);
    bytes += before - unread_.size();
  }
  return true;
}

}  // namespace penstock
