#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "connectors/binlog/event.h"
#include "connectors/binlog/packed_numbers.h"
#include "connectors/binlog/statement.h"
#include "connectors/mysql/charset.h"
#include "core/batch.h"

namespace penstock::binlog {

using mysql::Charset;

enum class WireType : uint8_t {
  int8 = 1,
  int16 = 2,
  int32 = 3,
  float32 = 4,
  float64 = 5,
  old_timestamp = 7,
  int64 = 8,
  int24 = 9,
  date = 10,
  old_time = 11,
  old_datetime = 12,
  year = 13,
  varchar = 15,
  bit = 16,
  timestamp = 17,
  datetime = 18,
  time = 19,
  compressed_blob = 140,
  compressed_varchar = 141,
  vector = 242,
  json = 245,
  decimal = 246,
  label = 247,
  set = 248,
  blob = 252,
  string = 254,
  geometry = 255,
};

// One column of a table's row events.
struct Cell {
  using Read = void (*)(std::string_view value, Cell& cell, Column& column, size_t row);

  // From the table map.
  WireType wire;
  uint32_t width = 0;   // of each value, unless it has a prefix
  uint32_t prefix = 0;  // the size of the length before each value
  int precision = 0, scale = 0;
  DecimalFormat decimal;

  // For a followed column.
  Read read = nullptr;
  size_t index = 0;       // in the batch
  std::string_view last;  // the value read last, which a partial update of JSON starts from
  uint64_t sign = 0;      // of an integer: its highest bit, unless it is unsigned
  UInt128 factor = 1;     // of a decimal: to the scale of its field
  size_t padded_size = 0;
  Charset* charset = nullptr;
  Names labels;
  std::vector<bool> doubtful;  // for each label: the catalog may have put '?' for a character
  std::function<void(size_t index, std::string& label)> mend_label;
  Read read_inflated = nullptr;
  Buffer scratch;
};

// Reads the column types of a table map.
std::vector<Cell> read_cells(std::string_view columns);

// MariaDB before 10.1 stored fractions of a second in a form of its own, of which a table map tells nothing.
bool may_hide_fraction(const Cell& cell);
void set_hidden_fraction(Cell& cell, int digits);

// Makes `cell` read the values of a column that is `logged` into a field that holds them all. `charset` is null for
// bytes and for UTF-8. False if the table map has some other type there.
bool choose_reader(Cell& cell, const Field& logged, const Field& wanted, Charset* charset);

}  // namespace penstock::binlog
