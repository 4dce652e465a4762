#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "core/buffer.h"

// PlainBuffer, in which Tablestore spells rows: tagged cells, each with a CRC-8, and a CRC-8 of those for the row.
namespace penstock::tablestore {

enum class ValueType : uint8_t { integer = 0, real = 1, boolean = 2, string = 3, blob = 7, least = 9, greatest = 10 };

struct Cell {
  std::string_view name;
  ValueType type = ValueType::string;
  std::string_view payload;  // of a string or a blob, without its length

  bool operator==(const Cell&) const = default;
};

// Appends one row, as a buffer of its own: the key's cells, then any attributes, then finish().
class RowBuilder {
 public:
  explicit RowBuilder(Buffer& out);

  void add_key(const Cell& cell);
  void add_attribute(const Cell& cell);
  void clear_attribute(std::string_view name);  // in an update: deletes every version
  void finish(bool deletes_row = false);

 private:
  uint8_t start_cell(std::string_view name);
  void end_cell(uint8_t checksum);
  void start_attributes();

  Buffer& out_;
  uint8_t checksum_ = 0;
  bool has_attributes_ = false;
};

// The rows of a reply. Throws on bytes that are malformed or fail their checksum.
class RowParser {
 public:
  explicit RowParser(std::string_view bytes = {});

  [[nodiscard]] bool at_end() const { return rest_.empty(); }
  const std::vector<Cell>& next();  // the key's cells come first

 private:
  std::string_view take(size_t size);
  bool take_tag(char tag);
  void require_tag(char tag);
  std::string_view take_counted();
  uint8_t take_cell();

  std::string_view rest_;
  std::vector<Cell> cells_;
};

}  // namespace penstock::tablestore
