#include "core/batch.h"

#include <algorithm>

namespace penstock {
namespace {

size_t slot_size(Layout layout) { return layout == Layout::wide ? 16 : 8; }

constexpr size_t kWidestSlot = sizeof(Int128);
constexpr char kValue = 0, kBareNull = 1, kMaskedValue = 2;

void copy_slot(char* to, const char* from, size_t size) {
  size == kWidestSlot ? store(to, load<Int128>(from)) : store(to, load<int64_t>(from));
}

}  // namespace

void Column::reset(Layout layout, size_t capacity) {
  layout_ = layout;
  has_nulls_ = false;
  nulls_.clear();
  heap_.resize(0);
  reserve(capacity);
  set<size_t>(0, 0);
}

void Column::reserve(size_t capacity) {
  const size_t known = std::min(nulls_.size(), capacity);
  nulls_.resize(capacity);
  std::memset(nulls_.data() + known, 0, capacity - known);
  values_.resize((capacity + 1) * slot_size(layout_));
}

void Column::mask(size_t row) {
  has_nulls_ = true;
  nulls_.data()[row] = 1;
  if (layout_ == Layout::word) set<int64_t>(row, 0);
  if (layout_ == Layout::wide) set<Int128>(row, 0);
}

void Column::set_null(size_t row) {
  mask(row);
  if (layout_ == Layout::bytes) end_bytes(row);
}

void Column::copy_rows(size_t at, const Column& other, size_t begin, size_t end) {
  const size_t count = end - begin;
  if (other.has_nulls_) {
    has_nulls_ = true;
    std::memcpy(nulls_.data() + at, other.nulls_.data() + begin, count);
  }
  if (layout_ != Layout::bytes) {
    const size_t slot = slot_size(layout_);
    std::memcpy(values_.data() + at * slot, other.values_.data() + begin * slot, count * slot);
    return;
  }
  const size_t shift = heap_.size() - other.get<size_t>(begin);
  heap_.append(other.bytes(begin, end));
  for (size_t i = 1; i <= count; ++i) set<size_t>(at + i, other.get<size_t>(begin + i) + shift);
}

// With NULLs, a column leaves out the slots that hold nothing: its flag tells which.
void Column::pack(size_t rows, Buffer& out) const {
  out.push(static_cast<char>(has_nulls_));
  const size_t slot = slot_size(layout_);
  const char* slots = values_.data() + (layout_ == Layout::bytes ? slot : 0);
  if (has_nulls_) {
    char* flags = out.room(rows * (1 + slot));
    char* next = flags + rows;
    for (size_t row = 0; row < rows; ++row) {
      const bool is_bare = layout_ != Layout::bytes || bytes(row).empty();
      flags[row] = static_cast<char>(!is_null(row) ? kValue : is_bare ? kBareNull : kMaskedValue);
      copy_slot(next, slots + row * slot, slot);
      next += flags[row] == kBareNull ? 0 : slot;
    }
    out.end_at(next);
  } else {
    out.append({slots, rows * slot});
  }
  if (layout_ == Layout::bytes) out.append(bytes(0, rows));
}

const char* Column::unpack(size_t rows, const char* in) {
  const auto take = [&](size_t size) { return std::string_view(std::exchange(in, in + size), size); };
  has_nulls_ = *in++ != 0;
  const size_t slot = slot_size(layout_);
  char* slots = values_.data() + (layout_ == Layout::bytes ? slot : 0);
  if (has_nulls_) {
    store_bytes(nulls_.data(), take(rows));
    constexpr char kZeros[kWidestSlot] = {};
    const char* bare = kZeros;
    for (size_t row = 0; row < rows; ++row) {
      const char* value = nulls_.data()[row] == kBareNull ? bare : take(slot).data();
      copy_slot(slots + row * slot, value, slot);
      if (layout_ == Layout::bytes) bare = value;
    }
  } else {
    store_bytes(slots, take(rows * slot));
  }
  if (layout_ == Layout::bytes) heap_.append(take(get<size_t>(rows)));
  return in;
}

void Batch::reset(const Schema& schema, BatchLimits limits) {
  // Every row takes its slots even when it is all NULL, so a wide table gets fewer rows.
  size_t row_size = 1;
  for (const Field& field : schema) row_size += slot_size(layout_of(field.type.kind));
  byte_limit_ = limits.bytes == 0 ? SIZE_MAX : limits.bytes;
  capacity_ = std::max<size_t>(1, std::min(limits.rows, byte_limit_ / row_size));
  columns.resize(schema.size());
  for (size_t i = 0; i < schema.size(); ++i) columns[i].reset(layout_of(schema[i].type.kind), capacity_);
  rows = 0;
  changes.clear();
  faults.clear();
}

void Batch::grow(size_t more) {
  if (rows + more <= capacity_) return;
  capacity_ = std::max(rows + more, capacity_ * 2);
  for (Column& column : columns) column.reserve(capacity_);
}

void Batch::append(const Batch& other, size_t begin, size_t end) {
  grow(end - begin);
  for (size_t i = 0; i < columns.size(); ++i) columns[i].copy_rows(rows, other.columns[i], begin, end);
  rows += end - begin;
}

size_t Batch::bytes(size_t begin, size_t end) const {
  size_t total = 0;
  for (const Column& column : columns) {
    total += column.layout() == Layout::bytes ? column.bytes(begin, end).size() + (end - begin)
                                              : (end - begin) * slot_size(column.layout());
  }
  return total;
}

size_t Batch::footprint() const {
  size_t total = 0;
  for (const Column& column : columns) total += column.footprint();
  return total;
}

void Batch::keep(std::span<const uint32_t> selected) {
  faults.clear();
  if (selected.size() == rows) return;
  Column kept;
  for (Column& column : columns) {
    kept.reset(column.layout(), selected.size());
    for (size_t at = 0; at < selected.size();) {
      size_t run = 1;
      while (at + run < selected.size() && selected[at + run] == selected[at] + run) ++run;
      kept.copy_rows(at, column, selected[at], selected[at] + run);
      at += run;
    }
    std::swap(column, kept);
  }
  if (!changes.empty()) {
    for (size_t at = 0; at < selected.size(); ++at) changes[at] = changes[selected[at]];
    changes.resize(selected.size());
  }
  rows = capacity_ = selected.size();
}

}  // namespace penstock
