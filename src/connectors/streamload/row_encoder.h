#pragma once

#include <span>
#include <string>
#include <vector>

#include "connectors/streamload/rows.h"
#include "core/batch.h"

namespace penstock::streamload {

// Writes checked values in the form that rows.h describes. Binary values are hexadecimal.
class RowEncoder {
 public:
  // `order` lists the columns of `fields` as they are to be written. `constants` follow them in every row.
  RowEncoder(const Schema& fields, std::span<const size_t> order, const Names& constants);

  // Stops after the row that brings the body to `byte_limit`, and returns the row after the last one written.
  size_t encode(const Batch& batch, size_t begin, size_t end, Rows& rows, size_t byte_limit = SIZE_MAX);

  struct Cell {
    char* (*write)(char* out, const Cell& cell, size_t row);
    const Column* column = nullptr;
    int scale = 0;
    Kind kind;
    std::string_view beyond_csv;  // bytes that only JSON carries in this column
    size_t index;
  };

 private:
  size_t prepare(const Batch& batch, size_t begin, size_t end, Oddities& odd);

  std::vector<Cell> cells_;
  std::string constants_;  // each with its separator
};

}  // namespace penstock::streamload
