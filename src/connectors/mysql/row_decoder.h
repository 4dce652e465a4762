#pragma once

#include <mysql.h>

#include <optional>
#include <span>
#include <vector>

#include "core/batch.h"
#include "core/error.h"

namespace penstock::mysql {

class Charset;
class Connection;

// Turns the row packets of one result into batch rows.
class RowDecoder {
 public:
  // `wire` describes the result and `fields` what it is read as. Without a `zone_offset`, instants arrive as
  // UNIX_TIMESTAMP gives them. Throws if the two no longer agree.
  RowDecoder(std::span<const MYSQL_FIELD> wire, const Schema& fields, bool binary, std::optional<int64_t> zone_offset);

  // An expression for a text column whose character set has bytes without a Unicode character, which the server
  // would turn into '?'. Such a value becomes a fault, once expect_guarded() has been called for its column.
  static std::string guarded(const std::string& column);
  void expect_guarded(size_t column);
  // For a column that arrives as it is stored.
  void convert(size_t column, Charset& charset);

  // Adds rows of the connection's open result, as Reader::read does.
  bool read(Connection& connection, Batch& batch);
  void append(std::string_view packet, Batch& batch);
  // Call after the rows from `first_row` on are in: it makes a fault of each text that is not UTF-8.
  void finish(Batch& batch, size_t first_row) const;

  struct Cell {
    // Returns the end of the value, or nullptr if it runs past `end`. A value that cannot be read sets `problem`.
    const char* (*decode)(const char* in, const char* end, Cell& cell, Column& column, size_t row);
    const Field* field;
    int64_t zone_offset = 0;
    Charset* charset = nullptr;
    const char* problem = nullptr;
  };

 private:
  std::vector<Cell> cells_;
  bool binary_;
};

Error changed_structure();

// Makes a fault of each text that is not UTF-8 in one column, from `first_row` on.
void reject_invalid_text(const Field& field, size_t index, size_t first_row, Batch& batch);

}  // namespace penstock::mysql
