#include "transforms/join_index.h"

#include <bit>

#include "core/row_bytes.h"
#include "core/strings.h"
#include "transforms/row_step.h"

namespace penstock::transforms {
namespace {

constexpr size_t kLeft = JoinLayout::kLeft, kRight = JoinLayout::kRight;
constexpr uint32_t kFree = UINT32_MAX;
constexpr size_t kAhead = 8;  // rows, in which time the processor fetches a match from memory

// Adds nothing for a key with a NULL, which matches no other.
void append_key(const Columns& keys, size_t row, Buffer& out) {
  if (std::ranges::any_of(keys, [row](const Column* key) { return key->is_null(row); })) return;
  for (const Column* key : keys) pack_value(*key, row, out);
}

std::string_view key_of(std::string_view stored) {
  const size_t end = stored.size() - sizeof(size_t), size = load<size_t>(stored.data() + end);
  return stored.substr(end - size, size);
}

struct Index {
  [[nodiscard]] size_t first_slot(std::string_view key) const { return hash_bytes(key) & (addresses.size() - 1); }
  // From the first slot on: the one that has the key, or else the free one where it belongs.
  [[nodiscard]] size_t slot_of(std::string_view key, size_t slot) const {
    while (addresses[slot] != kFree && key_of(rows.get(addresses[slot])) != key)
      slot = (slot + 1) & (addresses.size() - 1);
    return slot;
  }

  const JoinLayout& layout;
  RowStore& rows;
  std::vector<uint32_t> addresses;
};

class Probe : public RowOperator {
 public:
  explicit Probe(const Index& index) : index_(index), layout_(index.layout) {}

  void apply(Batch& batch) override {
    const Columns keys = layout_.keys_of(kLeft, batch);
    if (!batch.faults.empty()) return;
    find_matches(keys, batch.rows);
    batch.keep(kept_);
    const std::vector<size_t>& places = layout_.sides[kRight].places;
    batch.columns.resize(layout_.shape.fields.size());
    for (const size_t place : places)
      batch.columns[place].reset(layout_of(layout_.shape.fields[place].type.kind), batch.rows);
    for (size_t row = 0; row < batch.rows; ++row) {
      if (row + kAhead < batch.rows) prefetch(matches_[row + kAhead]);
      if (matches_[row] != kFree) {
        unpack_row(index_.rows.get(matches_[row]), places, row, batch);
      } else {
        for (const size_t place : places) batch.columns[place].set_null(row);
      }
    }
  }

 private:
  void prefetch(uint32_t address) const {
    if (address != kFree) index_.rows.prefetch(address);
  }

  void find_matches(const Columns& keys, size_t rows) {
    keys_.reset(Layout::bytes, rows);
    slots_.resize(rows);
    for (size_t row = 0; row < rows; ++row) {
      append_key(keys, row, keys_.heap());
      keys_.end_bytes(row);
      slots_[row] = index_.first_slot(keys_.bytes(row));
    }
    kept_.clear();
    matches_.clear();
    for (uint32_t row = 0; row < rows; ++row) {
      if (row + 2 * kAhead < rows) {
        __builtin_prefetch(&index_.addresses[slots_[row + 2 * kAhead]]);
        prefetch(index_.addresses[slots_[row + kAhead]]);
      }
      const std::string_view key = keys_.bytes(row);
      const uint32_t address = key.empty() ? kFree : index_.addresses[index_.slot_of(key, slots_[row])];
      if (address == kFree && !layout_.sides[kLeft].is_kept) continue;
      kept_.push_back(row);
      matches_.push_back(address);
    }
  }

  const Index& index_;
  JoinLayout layout_;
  Column keys_;
  std::vector<size_t> slots_;
  std::vector<uint32_t> kept_, matches_;
};

}  // namespace

bool may_index(const JoinLayout& layout) {
  // Equal floats may have other bits.
  const auto is_float = [](Kind kind) { return kind == Kind::float32 || kind == Kind::float64; };
  return !layout.sides[kRight].is_kept && !layout.sides[kRight].time &&
         std::ranges::none_of(layout.key_kinds, is_float);
}

void append_index_key(const Columns& keys, size_t row, Buffer& out) {
  const size_t start = out.size();
  append_key(keys, row, out);
  const size_t size = out.size() - start;
  out.end_at(store(out.room(sizeof size), size));
}

std::optional<PassingJoin> index_right_side(const JoinLayout& layout, RowStore& right, size_t rows) {
  const std::optional<size_t> end = right.end_in_memory();
  if (!end || *end >= kFree) return std::nullopt;
  Index index{.layout = layout, .rows = right, .addresses = std::vector(std::bit_ceil(2 * rows + 1), kFree)};
  size_t largest = 0;
  for (size_t address = 0; address < *end; address = right.next(address)) {
    const std::string_view stored = right.get(address), key = key_of(stored);
    largest = std::max(largest, stored.size());
    if (key.empty()) continue;
    uint32_t& slot = index.addresses[index.slot_of(key, index.first_slot(key))];
    if (slot != kFree) return std::nullopt;
    slot = static_cast<uint32_t>(address);
  }
  largest += 1 + (sizeof(Int128) + 1) * layout.sides[kRight].places.size();  // even a NULL takes its slot
  return PassingJoin{.step = row_step<Probe>(layout.shape, std::move(index)), .most_added_bytes = largest};
}

}  // namespace penstock::transforms
