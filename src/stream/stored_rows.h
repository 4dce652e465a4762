#pragma once

#include <algorithm>

#include "core/row_bytes.h"
#include "engine/pump.h"
#include "stream/steps.h"

// How nodes name and list the rows that they keep.
namespace penstock::stream {

// Some columns of a row, as part of a key in the state.
class RowKey {
 public:
  RowKey(const Schema& fields, std::span<const size_t> columns) {
    for (const size_t column : columns) columns_.emplace_back(column, fields[column].type.kind);
  }

  void append(const Batch& batch, size_t row, std::string& key) const {
    for (const auto& [column, kind] : columns_) append_ordered(kind, batch.columns[column], row, key);
  }
  [[nodiscard]] bool empty() const { return columns_.empty(); }

 private:
  std::vector<std::pair<size_t, Kind>> columns_;
};

// What tells a row from the others that share the columns `known`: its key, or else all of it.
struct RowName {
  static RowName of(const Rows& rows, std::span<const size_t> known) {
    const auto key = rows.identity.stored_key();
    std::vector<size_t> columns = key.value_or(first_columns(rows.shape.fields.size()));
    std::erase_if(columns, [&](size_t column) { return std::ranges::contains(known, column); });
    return {.key = RowKey(rows.shape.fields, columns), .may_repeat = !key};
  }

  RowKey key;
  bool may_repeat;
};

// A stored value: how many equal rows there are, then what is kept of them.
struct Counted {
  static Counted read(std::string_view value) { return {load<uint32_t>(value.data()), value.substr(sizeof(uint32_t))}; }
  // With no rows left, erases the key.
  void save(State& state, std::string_view key, Buffer& scratch) const {
    if (count == 0) return state.erase(key);
    scratch.clear();
    scratch.end_at(store(scratch.room(sizeof count), count));
    scratch.append(bytes);
    state.put(key, scratch.view());
  }

  uint32_t count = 0;
  std::string_view bytes;
};

// What the three kinds of join share: the keys and packed rows of a batch, and the making of result rows.
class JoinNode : public Step {
 protected:
  using Packed = JoinLayout::Packed;

  JoinNode(const Context& context, JoinLayout layout, const Rows& left)
      : context_(context),
        step_(left.step),
        layout_(std::move(layout)),
        emitter_(context, layout_.shape.fields, exit) {}

  // Call first for each batch. It takes out the rows whose keys cannot be converted.
  void read_keys(size_t side, const Table& shape, Batch& batch) {
    apply_to_good_rows(
        batch, [&] { keys_ = layout_.keys_of(side, batch); },
        [&] { reject_changes(context_, {.step = step_, .shape = shape}, batch); });
  }
  // False if a part of the key is NULL, which matches nothing.
  bool append_match(size_t row, std::string& key) const { return append_match(keys_, row, key); }
  bool append_match(const transforms::Columns& keys, size_t row, std::string& key) const {
    bool is_whole = true;
    for (size_t i = 0; i < keys.size(); ++i) {
      is_whole &= !keys[i]->is_null(row);
      append_ordered(layout_.key_kinds[i], *keys[i], row, key);
    }
    return is_whole;
  }
  std::string_view pack(size_t side, const Batch& batch, size_t row, Buffer& out) const {
    out.clear();
    layout_.pack(side, batch, row, out);
    return out.view();
  }

  void emit(Change change, Packed left, Packed right) {
    emitter_.add(change, [&](Batch& batch, size_t row) { return layout_.unpack(left, right, batch, row); });
  }
  // For a left row that has one right row at most: its result changes from one to the other.
  void emit_left(Change change, std::string_view left, Packed right) {
    if (has_result(right)) emit(change, left, right);
  }
  void revise_left(std::string_view old_left, Packed old_right, std::string_view left, Packed right) {
    const bool is_update = has_result(old_right) && has_result(right);
    emit_left(is_update ? Change::before_update : Change::remove, old_left, old_right);
    emit_left(is_update ? Change::after_update : Change::insert, left, right);
  }

  const Context& context_;
  std::string step_;
  JoinLayout layout_;
  Emitter emitter_;

 private:
  [[nodiscard]] bool has_result(Packed right) const { return right || layout_.sides[JoinLayout::kLeft].is_kept; }

  transforms::Columns keys_;
};

// A packed row or none, as bytes.
inline std::string wrap(JoinLayout::Packed row) { return row ? std::string("+").append(*row) : ""; }
inline JoinLayout::Packed unwrap(std::string_view bytes) {
  return bytes.empty() ? std::nullopt : JoinLayout::Packed(bytes.substr(1));
}

}  // namespace penstock::stream
