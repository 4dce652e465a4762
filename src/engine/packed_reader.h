#pragma once

#include <functional>

#include "core/connector.h"
#include "core/packed_rows.h"

namespace penstock {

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
  size_t next_ = 0;
  PackedRows packed_;
  Batch chunk_;
  size_t taken_ = 0;  // of its rows
};

}  // namespace penstock
