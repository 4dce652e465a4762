#include "connectors/tablestore/plain_buffer.h"

#include <array>
#include <utility>

#include "connectors/services/protobuf.h"

namespace penstock::tablestore {
namespace {

using protobuf::throw_malformed;

constexpr std::string_view kHeader("\x75\0\0\0", 4);
constexpr char kKey = 1, kAttributes = 2, kCell = 3, kName = 4, kValue = 5, kOperation = 6, kTimestamp = 7,
               kDeletesRow = 8, kRowChecksum = 9, kCellChecksum = 10;
constexpr char kDeleteAllVersions = 1;

constexpr std::array<uint8_t, 256> kCrcTable = [] {
  std::array<uint8_t, 256> table{};
  for (unsigned byte = 0; byte < table.size(); ++byte) {
    unsigned crc = byte;
    for (int bit = 0; bit < 8; ++bit) crc = crc << 1 ^ ((crc & 0x80) != 0 ? 0x07 : 0);
    table[byte] = static_cast<uint8_t>(crc);
  }
  return table;
}();

uint8_t crc(uint8_t sum, uint8_t byte) { return kCrcTable[sum ^ byte]; }

uint8_t crc(uint8_t sum, std::string_view bytes) {
  for (const char byte : bytes) sum = crc(sum, static_cast<uint8_t>(byte));
  return sum;
}

bool is_counted(ValueType type) { return type == ValueType::string || type == ValueType::blob; }

}  // namespace

RowBuilder::RowBuilder(Buffer& out) : out_(out) {
  out_.append(kHeader);
  out_.push(kKey);
}

uint8_t RowBuilder::start_cell(std::string_view name) {
  char* next = store(store(out_.room(6 + name.size()), kCell), kName);
  out_.end_at(store_bytes(store(next, static_cast<uint32_t>(name.size())), name));
  return crc(0, name);
}

void RowBuilder::end_cell(uint8_t checksum) {
  out_.end_at(store(store(out_.room(2), kCellChecksum), checksum));
  checksum_ = crc(checksum_, checksum);
}

void RowBuilder::add_key(const Cell& cell) {
  const uint8_t checksum = start_cell(cell.name);
  const auto size = static_cast<uint32_t>(cell.payload.size());
  char* const value = store(store(out_.room(10 + size), kValue), size + (is_counted(cell.type) ? 5 : 1));
  char* next = store(value, cell.type);
  next = store_bytes(is_counted(cell.type) ? store(next, size) : next, cell.payload);
  out_.end_at(next);
  end_cell(crc(checksum, std::string_view(value, next)));
}

void RowBuilder::start_attributes() {
  if (!std::exchange(has_attributes_, true)) out_.push(kAttributes);
}

void RowBuilder::add_attribute(const Cell& cell) {
  start_attributes();
  add_key(cell);
}

void RowBuilder::clear_attribute(std::string_view name) {
  start_attributes();
  const uint8_t checksum = start_cell(name);
  out_.push(kOperation);
  out_.push(kDeleteAllVersions);
  end_cell(crc(checksum, kDeleteAllVersions));
}

void RowBuilder::finish(bool deletes_row) {
  if (deletes_row) out_.push(kDeletesRow);
  out_.end_at(store(store(out_.room(2), kRowChecksum), crc(checksum_, deletes_row ? 1 : 0)));
}

RowParser::RowParser(std::string_view bytes) : rest_(bytes) {
  if (!bytes.empty() && take(kHeader.size()) != kHeader) throw_malformed();
}

std::string_view RowParser::take(size_t size) {
  if (size > rest_.size()) throw_malformed();
  return std::exchange(rest_, rest_.substr(size)).substr(0, size);
}

bool RowParser::take_tag(char tag) {
  if (!rest_.starts_with(tag)) return false;
  rest_.remove_prefix(1);
  return true;
}

void RowParser::require_tag(char tag) {
  if (!take_tag(tag)) throw_malformed();
}

std::string_view RowParser::take_counted() { return take(load<uint32_t>(take(4).data())); }

uint8_t RowParser::take_cell() {
  require_tag(kName);
  Cell& cell = cells_.emplace_back(take_counted());
  require_tag(kValue);
  const std::string_view value = take_counted();
  if (value.empty()) throw_malformed();
  cell.type = static_cast<ValueType>(value[0]);
  cell.payload = value.substr(1);
  if (is_counted(cell.type)) {
    if (value.size() < 5 || load<uint32_t>(&value[1]) != value.size() - 5) throw_malformed();
    cell.payload.remove_prefix(4);
  } else if (cell.type > ValueType::boolean || cell.payload.size() != (cell.type == ValueType::boolean ? 1 : 8)) {
    throw_malformed();
  }
  uint8_t checksum = crc(crc(0, cell.name), value);
  if (take_tag(kTimestamp)) checksum = crc(checksum, take(8));
  require_tag(kCellChecksum);
  require_tag(static_cast<char>(checksum));
  return checksum;
}

const std::vector<Cell>& RowParser::next() {
  cells_.clear();
  uint8_t checksum = 0;
  require_tag(kKey);
  while (take_tag(kCell)) checksum = crc(checksum, take_cell());
  if (take_tag(kAttributes)) {
    while (take_tag(kCell)) checksum = crc(checksum, take_cell());
  }
  require_tag(kRowChecksum);
  require_tag(static_cast<char>(crc(checksum, 0)));
  return cells_;
}

}  // namespace penstock::tablestore
