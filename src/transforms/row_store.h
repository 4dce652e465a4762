#pragma once

#include <optional>
#include <span>

#include "core/batch.h"
#include "core/temp_file.h"
#include "transforms/workspace.h"

namespace penstock::transforms {

// Keeps packed rows (core/row_bytes.h) while DuckDB works on their keys and addresses alone. So its memory does not
// depend on how wide they are, and it need not be able to hold their values.
// They stay in memory if the workspace has room for all of them, and otherwise go to a file.
class RowStore {
 public:
  explicit RowStore(Workspace& workspace) : workspace_(workspace) {}
  RowStore(const RowStore&) = delete;
  RowStore& operator=(const RowStore&) = delete;
  ~RowStore() { workspace_.give_back(borrowed_); }

  static Field address_field() { return {.name = "_penstock_address", .type = Type::integer(64)}; }

  // Stores what `pack(row, out)` appends for each row. Returns their addresses, which rise from row to row.
  template <typename Pack>
  const Column& add(size_t rows, Pack pack) {
    addresses_.reset(Layout::word, rows);
    for (size_t row = 0; row < rows; ++row) {
      const size_t start = window_.size();
      addresses_.set(row, window_start_ + start);
      window_.resize(start + sizeof(size_t));
      pack(row, window_);
      store(window_.data() + start, window_.size() - start - sizeof(size_t));
    }
    settle();
    return addresses_;
  }

  // Once every row has been added. Valid until the next call. Threads can share a store that is in memory.
  std::string_view get(size_t address);
  void prefetch(size_t address) const {  // if in memory
    __builtin_prefetch(window_.data() + address);
    __builtin_prefetch(window_.data() + std::min(address + 64, window_.size()));
  }
  size_t next(size_t address) { return address + sizeof(size_t) + get(address).size(); }
  // The address after the last row, unless the rows are in a file.
  [[nodiscard]] std::optional<size_t> end_in_memory() const {
    return file_ ? std::nullopt : std::optional(window_.size());
  }

 private:
  void settle();
  const char* look_at(size_t address, size_t size);

  Workspace& workspace_;
  size_t borrowed_ = 0;
  std::optional<TempFile> file_;
  size_t file_size_ = 0;
  Buffer window_;  // all the rows, or a part of the file
  size_t window_start_ = 0;
  Column addresses_;
};

}  // namespace penstock::transforms
