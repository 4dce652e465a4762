#include "core/packed_rows.h"

namespace penstock {

void pack_rows(const Batch& batch, PackedRows& out) {
  out.count = batch.rows;
  out.bytes.clear();
  for (const Column& column : batch.columns) column.pack(batch.rows, out.bytes);
}

void unpack_rows(const PackedRows& rows, const Schema& fields, Batch& out) {
  out.reset(fields, {.rows = rows.count});
  out.rows = rows.count;
  const char* rest = rows.bytes.data();
  for (Column& column : out.columns) rest = column.unpack(rows.count, rest);
}

RowFile::Chunk RowFile::append(const PackedRows& rows) {
  return {.offset = file_.append(rows.bytes.view()), .size = rows.bytes.size(), .rows = rows.count};
}

void RowFile::read(const Chunk& chunk, PackedRows& out) const {
  out.count = chunk.rows;
  out.bytes.resize(chunk.size);
  file_.read(chunk.offset, out.bytes.data(), chunk.size);
}

}  // namespace penstock
