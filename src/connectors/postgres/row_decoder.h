#pragma once

#include <string_view>
#include <vector>

#include "core/batch.h"

namespace penstock::postgres {

// Sets a row from one value. False if that is malformed.
using DecodeValue = bool (*)(std::string_view value, const Type& type, Column& column, size_t row);
DecodeValue binary_decoder(const Field& field);

// Turns the messages of one binary COPY into batch rows.
class RowDecoder {
 public:
  explicit RowDecoder(const Schema& fields);
  void append(std::string_view message, Batch& batch);

 private:
  struct Cell {
    DecodeValue decode;
    const Field* field;
  };
  std::vector<Cell> cells_;
  bool past_header_ = false;
};

}  // namespace penstock::postgres
