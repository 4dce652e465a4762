#include "transforms/join_layout.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/row_bytes.h"
#include "core/strings.h"
#include "transforms/shapes.h"

namespace penstock::transforms {
namespace {

// A field of each side, and one that holds the values of both.
struct Comparison {
  Comparison(std::span<const NamedShape> inputs, const std::string& left_name, const std::string& right_name)
      : columns{require_field(inputs[0].shape.fields, left_name, inputs[0].name),
                require_field(inputs[1].shape.fields, right_name, inputs[1].name)} {
    const Field &left = inputs[0].shape.fields[columns[0]], &right = inputs[1].shape.fields[columns[1]];
    const auto both = common_field(left, right);
    if (!both) {
      throw Error(ErrorKind::invalid, fmt::format("{} cannot be compared exactly with {}, which is {}",
                                                  to_string(left.type), right.name, to_string(right.type)))
          .column(left.name)
          .hint("cast one of them in a select step");
    }
    common = *both;
  }

  [[nodiscard]] OpaqueKey key(std::span<const NamedShape> inputs, size_t side) const {
    return {columns[side], inputs[side].shape.fields[columns[side]].type, common};
  }

  std::array<size_t, 2> columns;
  Field common;
};

}  // namespace

JoinLayout::JoinLayout(const JoinStep& options, std::span<const NamedShape> inputs) {
  sides[kLeft].is_kept = options.kind == JoinKind::left || options.kind == JoinKind::full;
  sides[kRight].is_kept = options.kind == JoinKind::right || options.kind == JoinKind::full;
  shape.fields = inputs[kLeft].shape.fields;
  for (Field& field : shape.fields) field.nullable |= sides[kRight].is_kept;
  for (const auto& [left, right] : options.match) add_match(inputs, left, right);
  for (const auto& [left, right] : options.as_of) add_time(inputs, left, right);
  place_fields(inputs[kRight]);
  describe_rows(inputs[kLeft].shape, inputs[kRight].shape);
}

void JoinLayout::add_match(std::span<const NamedShape> inputs, const std::string& left_name,
                           const std::string& right_name) {
  const Comparison match(inputs, left_name, right_name);
  if (std::ranges::contains(sides[kLeft].matched, match.columns[kLeft]))
    throw Error(ErrorKind::invalid, "the field is named twice").column(match.common.name);
  // A right row without a match shows its key in the left's field.
  if (sides[kRight].is_kept) {
    shape.fields[match.columns[kLeft]] = match.common;
    shared_keys_.push_back(shared_keys_.size());
    shared_places_.push_back(match.columns[kLeft]);
  }
  key_kinds.push_back(match.common.type.kind);
  for (const size_t side : {kLeft, kRight}) {
    sides[side].keys.push_back(match.key(inputs, side));
    sides[side].matched.push_back(match.columns[side]);
  }
}

void JoinLayout::add_time(std::span<const NamedShape> inputs, const std::string& left_name,
                          const std::string& right_name) {
  const Comparison time(inputs, left_name, right_name);
  time_kind = time.common.type.kind;
  if (!has_date(time_kind))
    throw Error(ErrorKind::invalid, "as_of takes a date or a timestamp").column(time.common.name);
  for (const size_t side : {kLeft, kRight}) sides[side].time = time.key(inputs, side);
}

void JoinLayout::place_fields(const NamedShape& right) {
  const Names left_names = names_of(shape.fields);
  for (size_t i = 0; i < left_names.size(); ++i) {
    if (!std::ranges::contains(shared_places_, i)) sides[kLeft].carried.push_back(i);
  }
  sides[kLeft].places = sides[kLeft].carried;
  for (size_t i = 0; i < right.shape.fields.size(); ++i) {
    if (std::ranges::contains(sides[kRight].matched, i)) continue;
    Field field = right.shape.fields[i];
    field.nullable |= sides[kLeft].is_kept;
    const auto clashes = [&](const std::string& name) { return equals_ignoring_case(name, field.name); };
    if (std::ranges::any_of(left_names, clashes)) field.name = right.name + "_" + field.name;
    sides[kRight].carried.push_back(i);
    sides[kRight].places.push_back(shape.fields.size());
    shape.fields.push_back(std::move(field));
  }
  require_distinct_names(shape.fields);
}

void JoinLayout::describe_rows(const Table& left, const Table& right) {
  const auto is_matched = [&](const std::string& name) {
    return std::ranges::contains(sides[kRight].matched, *find_field(right.fields, name));
  };
  const bool one_match_at_most =
      sides[kRight].time || (!right.key.empty() && std::ranges::all_of(right.key, is_matched));
  if (one_match_at_most && !sides[kRight].is_kept) shape.key = left.key;
  const auto row_bytes = [](const Table& side) { return side.bytes / std::max<int64_t>(side.rows, 1); };
  shape.rows = std::max(left.rows, right.rows);
  shape.bytes = std::max(left.bytes + right.bytes, shape.rows * (row_bytes(left) + row_bytes(right)));
  shape.is_view = left.is_view || right.is_view;
}

Columns JoinLayout::keys_of(size_t side, Batch& batch) {
  Side& own = sides[side];
  Columns columns;
  own.converted.columns.resize(shared_keys_.size());
  for (const size_t key : shared_keys_) own.converted.columns[key] = own.keys[key].convert(batch);
  for (OpaqueKey& key : own.keys) columns.push_back(&key.bits(batch));
  if (own.time) own.times = &own.time->bits(batch);
  return columns;
}

void JoinLayout::pack(size_t side, const Batch& batch, size_t row, Buffer& out) const {
  pack_row(batch, sides[side].carried, row, out);
  pack_row(sides[side].converted, shared_keys_, row, out);
}

size_t JoinLayout::unpack(Packed left, Packed right, Batch& batch, size_t row) const {
  const auto set_side = [&](const Side& side, Packed packed, bool supplies_keys) -> size_t {
    if (!packed) {
      for (const size_t place : side.places) batch.columns[place].set_null(row);
      return 0;
    }
    const std::string_view keys = unpack_row(*packed, side.places, row, batch);
    if (supplies_keys) unpack_row(keys, shared_places_, row, batch);
    return packed->size();
  };
  return set_side(sides[kLeft], left, true) + set_side(sides[kRight], right, !left);
}

}  // namespace penstock::transforms
