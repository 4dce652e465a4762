#pragma once

#include <array>
#include <optional>

#include "transforms/opaque.h"
#include "transforms/operands.h"
#include "transforms/steps.h"

namespace penstock::transforms {

// What a join gives, and how the rows of its sides are packed and put together again. For one thread.
class JoinLayout {
 public:
  static constexpr size_t kLeft = 0, kRight = 1;
  using Packed = std::optional<std::string_view>;  // nothing for the missing side of a row without a match

  JoinLayout(const JoinStep& options, std::span<const NamedShape> inputs);

  // The match keys of a batch, as bits that are equal when the values are. Adds a fault for each that has none.
  // They, times() and pack() hold for that batch until the next call.
  Columns keys_of(size_t side, Batch& batch);
  [[nodiscard]] const Column& times(size_t side) const { return *sides[side].times; }  // for `as_of`
  void pack(size_t side, const Batch& batch, size_t row, Buffer& out) const;
  // Sets a row of the result, and returns about its size.
  size_t unpack(Packed left, Packed right, Batch& batch, size_t row) const;

  struct Side {
    bool is_kept = false;  // its rows stay without a match
    std::vector<OpaqueKey> keys;
    std::vector<size_t> matched;          // the columns of those keys
    std::vector<size_t> carried, places;  // its other columns, and where they go in the output
    std::optional<OpaqueKey> time;
    const Column* times = nullptr;
    Batch converted;  // the keys that it may have to supply
  };
  std::array<Side, 2> sides;
  std::vector<Kind> key_kinds;
  Kind time_kind = Kind::timestamp;
  Table shape;

 private:
  void add_match(std::span<const NamedShape> inputs, const std::string& left_name, const std::string& right_name);
  void add_time(std::span<const NamedShape> inputs, const std::string& left_name, const std::string& right_name);
  void place_fields(const NamedShape& right);
  void describe_rows(const Table& left, const Table& right);

  std::vector<size_t> shared_keys_, shared_places_;  // keys that either side may supply, and their output columns
};

}  // namespace penstock::transforms
