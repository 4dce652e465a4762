#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/buffer.h"
#include "core/types.h"

namespace penstock {

// The values of one field. Rows are set once each, in ascending order, below the capacity given to reset().
// Values of any length lie end to end, with 64-bit offsets. A NULL is marked by a byte.
class Column {
 public:
  void reset(Layout layout, size_t capacity);

  [[nodiscard]] Layout layout() const { return layout_; }
  [[nodiscard]] bool has_nulls() const { return has_nulls_; }
  [[nodiscard]] bool is_null(size_t row) const { return nulls_.data()[row] != 0; }

  // T is the storage type that Kind names. A NULL reads as zero, or as no bytes.
  template <typename T>
  [[nodiscard]] T get(size_t row) const {
    return load<T>(values_.data() + row * sizeof(T));
  }
  [[nodiscard]] std::string_view bytes(size_t row) const { return bytes(row, row + 1); }
  // The bytes of rows [begin, end), end to end.
  [[nodiscard]] std::string_view bytes(size_t begin, size_t end) const {
    return {heap_.data() + get<size_t>(begin), get<size_t>(end) - get<size_t>(begin)};
  }
  [[nodiscard]] const void* raw_values() const { return values_.data(); }  // or the offsets
  [[nodiscard]] size_t heap_size() const { return heap_.size(); }
  [[nodiscard]] size_t footprint() const { return nulls_.capacity() + values_.capacity() + heap_.capacity(); }

  template <typename T>
  void set(size_t row, T value) {
    store(values_.data() + row * sizeof(T), value);
  }
  void set_bytes(size_t row, std::string_view value) {
    heap_.append(value);
    end_bytes(row);
  }
  // To build a value in place: append it to heap(), then call end_bytes().
  Buffer& heap() { return heap_; }
  void end_bytes(size_t row) { set<size_t>(row + 1, heap_.size()); }
  void set_null(size_t row);
  // Turns a row that was already set into NULL. Its bytes stay where they are.
  void mask(size_t row);

  // Sets rows from `at` onwards to rows [begin, end) of `other`.
  void copy_rows(size_t at, const Column& other, size_t begin, size_t end);
  // Makes room for more rows, keeping those there are.
  void reserve(size_t capacity);

  // The first rows as bytes for a temporary file, and back into a column that has just been reset, which returns the
  // end of those bytes.
  void pack(size_t rows, Buffer& out) const;
  const char* unpack(size_t rows, const char* in);

 private:
  Layout layout_ = Layout::word;
  bool has_nulls_ = false;
  Buffer nulls_, values_, heap_;
};

enum class Change : uint8_t { insert, remove, before_update, after_update };

// A value that could not be carried exactly. Whoever finds it goes on; the engine then rejects the row.
struct Fault {
  size_t row;
  std::string column;
  std::string reason;
};

struct BatchLimits {
  size_t rows = 0;
  size_t bytes = 0;
};

// The one thing that flows between steps. Batches are recycled, so their buffers are allocated once.
struct Batch {
  std::vector<Column> columns;
  size_t rows = 0;
  std::vector<Change> changes;  // one a row; empty when every row is an insert
  std::vector<Fault> faults;

  // Empties the batch and shapes it for `schema`. The limits apply to whoever fills it: see full().
  void reset(const Schema& schema, BatchLimits limits);
  [[nodiscard]] size_t capacity() const { return capacity_; }
  // Makes room for `more` rows after those there are.
  void grow(size_t more);
  // Adds rows [begin, end) of a batch of the same shape, without their changes and faults.
  void append(const Batch& other, size_t begin, size_t end);
  // Whether a reader that has put in `bytes` so far, as it counts them on the wire, should stop.
  [[nodiscard]] bool full(size_t bytes) const { return rows >= capacity_ || bytes >= byte_limit_; }

  [[nodiscard]] size_t bytes(size_t begin, size_t end) const;  // of the values in rows [begin, end)
  [[nodiscard]] size_t footprint() const;                      // memory held

  // Keeps only these rows, given in ascending order. Faults are dropped.
  void keep(std::span<const uint32_t> selected);

 private:
  size_t capacity_ = 0;
  size_t byte_limit_ = 0;
};

}  // namespace penstock
