#pragma once

#include "core/batch.h"
#include "core/temp_file.h"

// Whole batches as bytes, to keep on disk or to send to another machine.
namespace penstock {

struct PackedRows {
  size_t count = 0;
  Buffer bytes;
};

void pack_rows(const Batch& batch, PackedRows& out);
void unpack_rows(const PackedRows& rows, const Schema& fields, Batch& out);

// Thread-safe.
class RowFile {
 public:
  struct Chunk {
    uint64_t offset;
    size_t size, rows;
  };
  Chunk append(const PackedRows& rows);
  void read(const Chunk& chunk, PackedRows& out) const;

 private:
  TempFile file_;
};

}  // namespace penstock
