#pragma once

#include <span>

#include "core/batch.h"

namespace penstock::postgres {

// Writes values in the binary form that COPY and arrays share: a length, then the bytes. A type without a binary codec
// goes as text.
//
// It takes a whole column at a time, in two passes: the sizes tell each value's place, so that no value waits for the
// one before it, and the loops stay free of calls.
class ColumnEncoder {
 public:
  explicit ColumnEncoder(const Field& field);

  // Adds the size of the value in row `begin + i` to sizes[i].
  void measure(const Column& column, size_t begin, std::span<size_t> sizes);
  // Writes the values just measured, each at its cursor, which then moves past it.
  void write(const Column& column, size_t begin, std::span<char*> cursors) const;

 private:
  const Field* field_;
  size_t fixed_size_ = 0;  // or, for a value that is bytes, the size of what goes before them
  void (*write_)(const Column&, size_t, std::span<char*>) = nullptr;
  bool is_numeric_;
  Buffer slots_;    // decimals, encoded while they were measured
  Column numbers_;  // the same for numbers of any length
};

// Rows [begin, end) of some columns, one row after another, each after `prefix`: COPY's rows, or an array's elements.
void append_rows(std::span<ColumnEncoder> encoders, std::span<const Column> columns, size_t begin, size_t end,
                 std::string_view prefix, Buffer& out);

// Appends a value that is not NULL in COPY's text format, escaped.
using TextEncoder = void (*)(const Field& field, const Column& column, size_t row, Buffer& out);
TextEncoder text_encoder_for(const Field& field);

}  // namespace penstock::postgres
