#include "connectors/binlog/cell.h"

#include <fmt/format.h>

namespace penstock::binlog {
namespace {

uint32_t at_most(uint32_t most, uint32_t size) {
  if (size == 0 || size > most) malformed();
  return size;
}

// CHAR, ENUM and SET share a type in the map. The real one follows, with the top bits of a long CHAR's size in it.
void read_string_details(Cursor& details, Cell& cell) {
  constexpr uint8_t kSizeBits = 0x30;
  const uint8_t real_type = details.byte(), size = details.byte();
  cell.wire = static_cast<WireType>(real_type | kSizeBits);
  if (cell.wire == WireType::string) {
    cell.prefix = (real_type & kSizeBits) == kSizeBits ? 1 : 2;
  } else if (cell.wire == WireType::label || cell.wire == WireType::set) {
    cell.width = at_most(8, size);
  } else {
    malformed();
  }
}

// How many bytes a value takes, or 0 if it has a prefix.
uint32_t read_details(Cursor& details, Cell& cell) {
  using enum WireType;
  const auto with_fraction = [&](uint32_t size) {
    cell.scale = static_cast<int>(at_most(7, details.byte() + 1) - 1);
    return size + (cell.scale + 1) / 2;
  };
  switch (cell.wire) {
    case int8:
    case year:
      return 1;
    case int16:
      return 2;
    case int24:
    case date:
    case old_time:
      return 3;
    case int32:
    case old_timestamp:
      return 4;
    case int64:
    case old_datetime:
      return 8;
    case float32:
    case float64:
      details.take(1);
      return cell.wire == float32 ? 4 : 8;
    case time:
      return with_fraction(3);
    case timestamp:
      return with_fraction(4);
    case datetime:
      return with_fraction(5);
    case bit: {
      const uint32_t odd_bits = details.byte();
      return at_most(8, details.byte() + (odd_bits > 0 ? 1 : 0));
    }
    case decimal:
      cell.precision = details.byte();
      cell.scale = details.byte();
      cell.decimal = DecimalFormat(cell.precision, cell.scale);
      return cell.decimal.size();
    case varchar:
    case compressed_varchar:
      cell.prefix = details.little(2) > UINT8_MAX ? 2 : 1;
      return 0;
    case blob:
    case compressed_blob:
    case geometry:
    case json:
    case vector:
      cell.prefix = at_most(4, details.byte());
      return 0;
    case string:
      read_string_details(details, cell);
      return cell.width;
    default:
      throw Error(ErrorKind::failed,
                  fmt::format("the binlog has a column of the unknown type {}", static_cast<int>(cell.wire)));
  }
}

}  // namespace

bool may_hide_fraction(const Cell& cell) {
  return cell.wire == WireType::old_time || cell.wire == WireType::old_datetime || cell.wire == WireType::old_timestamp;
}

void set_hidden_fraction(Cell& cell, int digits) {
  constexpr uint32_t kTime[] = {4, 4, 5, 5, 5, 6}, kDatetime[] = {6, 6, 7, 7, 7, 8}, kTimestamp[] = {5, 5, 6, 6, 7, 7};
  if (digits == 0) return;
  const uint32_t* widths = cell.wire == WireType::old_time       ? kTime
                           : cell.wire == WireType::old_datetime ? kDatetime
                                                                 : kTimestamp;
  cell.width = widths[at_most(6, digits) - 1];
  cell.scale = digits;
}

std::vector<Cell> read_cells(std::string_view columns) {
  Cursor in(columns);
  const std::string_view types = take_counted(in);
  Cursor details(take_counted(in));
  std::vector<Cell> cells;
  for (const char type : types) {
    Cell& cell = cells.emplace_back(static_cast<WireType>(type));
    cell.width = read_details(details, cell);
  }
  return cells;
}

}  // namespace penstock::binlog
