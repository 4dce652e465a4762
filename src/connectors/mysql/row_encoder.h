#pragma once

#include <optional>
#include <vector>

#include "core/batch.h"
#include "sql/dialect.h"

namespace penstock::mysql {

// Batch rows in the three forms that a server takes them in.
class RowEncoder {
 public:
  // Without a `zone_offset`, instants go through FROM_UNIXTIME, which only literals can do.
  RowEncoder(const Schema& fields, const Syntax& syntax, std::optional<int64_t> zone_offset,
             bool misreads_json = false);

  // A line for LOAD DATA, and the end of the statement that reads such lines.
  void append_line(const Batch& batch, size_t row, Buffer& out) const;
  [[nodiscard]] std::string load_clauses() const;

  // The values of a prepared statement's parameters. `first` is the number of the row's first parameter.
  void append_parameters(const Batch& batch, size_t row, size_t first, Buffer& values, char* null_bitmap) const;
  [[nodiscard]] const std::string& parameter_types() const { return parameter_types_; }  // of one row

  void append_literal(const Batch& batch, size_t column, size_t row, Buffer& out) const;

  // How many of the row's ENUM values are the empty one that stands for "invalid". Each costs a warning.
  [[nodiscard]] size_t count_invalid_enums(const Batch& batch, size_t row) const;

  struct Cell {
    enum class Form : uint8_t { integer, bits, floating, number, quoted, text, binary };
    Form form;
    // For every form but text and binary: writes at most kMaxTimeText bytes, none of which needs escaping.
    char* (*print)(char* out, const Cell& cell, const Column& column, size_t row) = nullptr;
    const Field* field = nullptr;
    int64_t zone_offset = 0;
    bool respells_json = false;
  };

 private:
  std::vector<Cell> cells_;
  std::vector<size_t> enums_;  // the columns that may hold an invalid ENUM
  std::string parameter_types_;
  Syntax syntax_;
  bool zoned_;
};

}  // namespace penstock::mysql
