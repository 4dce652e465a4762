#pragma once

#include <functional>

#include "core/connector.h"
#include "core/temp_file.h"

// Whole batches as bytes, to keep on disk or to send to another machine.
namespace penstock {

struct PackedRows {
  size_t count = 0;
  Buffer bytes;
};

void pack_rows(const Batch& batch, PackedRows& out);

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

class PackedReader : public Reader {
 public:
  // Gives the chunk of a split that has that number, counted from 0. False past the last.
  using Fetch = std::function<bool(const Scan& scan, const Split& split, size_t number, PackedRows& out)>;
  explicit PackedReader(Fetch fetch) : fetch_(std::move(fetch)) {}

  void start(const Scan& scan, const Split& split) override;
  bool read(Batch& batch) override;

 private:
  Fetch fetch_;
  const Scan* scan_ = nullptr;
  Split split_;
  std::vector<size_t> columns_;
  size_t next_ = 0;
  PackedRows chunk_;  // counts the rows in unread_
  std::string_view unread_;
};

}  // namespace penstock
