#include "core/row_bytes.h"

#include <ranges>

namespace penstock {
namespace {

// Each value starts with one of these, or with its length if that is lower.
constexpr uint8_t kLongValue = 254, kNull = 255;

}  // namespace

std::vector<size_t> first_columns(size_t count) { return {std::from_range, std::views::iota(size_t{0}, count)}; }

void pack_value(const Column& column, size_t row, Buffer& out) {
  if (column.is_null(row)) {
    out.push(static_cast<char>(kNull));
  } else if (column.layout() == Layout::word) {
    out.end_at(store(store<uint8_t>(out.room(9), 8), column.get<int64_t>(row)));
  } else if (column.layout() == Layout::wide) {
    out.end_at(store(store<uint8_t>(out.room(17), 16), column.get<Int128>(row)));
  } else {
    const std::string_view value = column.bytes(row);
    char* next = out.room(value.size() + 9);
    next = value.size() < kLongValue ? store(next, static_cast<uint8_t>(value.size()))
                                     : store(store(next, kLongValue), value.size());
    out.end_at(store_bytes(next, value));
  }
}

[[gnu::flatten]] void pack_row(const Batch& batch, std::span<const size_t> columns, size_t row, Buffer& out) {
  for (const size_t index : columns) pack_value(batch.columns[index], row, out);
}

std::string_view unpack_row(std::string_view bytes, std::span<const size_t> columns, size_t row, Batch& batch) {
  const char* next = bytes.data();
  for (const size_t index : columns) {
    Column& column = batch.columns[index];
    size_t size = load<uint8_t>(next++);
    if (size == kNull) {
      column.set_null(row);
      continue;
    }
    if (size == kLongValue) {
      size = load<size_t>(next);
      next += sizeof size;
    }
    if (column.layout() == Layout::word) column.set(row, load<int64_t>(next));
    if (column.layout() == Layout::wide) column.set(row, load<Int128>(next));
    if (column.layout() == Layout::bytes) column.set_bytes(row, {next, size});
    next += size;
  }
  return bytes.substr(next - bytes.data());
}

}  // namespace penstock
