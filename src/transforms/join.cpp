#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "core/row_bytes.h"
#include "core/strings.h"
#include "transforms/opaque.h"
#include "transforms/row_store.h"
#include "transforms/shapes.h"
#include "transforms/steps.h"
#include "transforms/table_query.h"

namespace penstock::transforms {
namespace {

constexpr size_t kLeft = 0, kRight = 1;

// DuckDB gets the keys and the address of each row, and gives back pairs of addresses.
class Join : public TableTransform {
 public:
  Join(const JoinStep& options, std::span<const NamedShape> inputs, Workspace& workspace)
      : keeps_left_(options.kind == JoinKind::left || options.kind == JoinKind::full),
        keeps_right_(options.kind == JoinKind::right || options.kind == JoinKind::full) {
    const Table &left = inputs[kLeft].shape, &right = inputs[kRight].shape;
    shape_.fields = left.fields;
    for (Field& field : shape_.fields) field.nullable |= keeps_right_;
    for (const auto& [left_name, right_name] : options.match) add_match(inputs, left_name, right_name);
    place_left(left.fields.size());
    place_right(inputs[kRight]);
    describe_rows(left, right);
    for (Side& side : sides_) side.rows.emplace(workspace);
    query_.emplace(workspace, prepare(workspace));
  }

  [[nodiscard]] const Table& shape() const override { return shape_; }

  void add(size_t input, Batch& batch) override {
    Side& side = sides_[input];
    Columns columns;
    converted_.columns.resize(side.keys.size());
    for (size_t i = 0; i < side.keys.size(); ++i) {
      if (keeps_right_) converted_.columns[i] = side.keys[i].convert(batch);
      columns.push_back(&side.keys[i].bits(batch));
    }
    if (!batch.faults.empty()) return;
    columns.push_back(&side.rows->add(batch.rows, [&](size_t row, Buffer& out) {
      pack_row(batch, side.carried, row, out);
      pack_row(converted_, shared_keys_, row, out);
    }));
    query_->add(input, columns, batch);
  }

  bool read(Batch& batch) override {
    const bool more = query_->expand(batch, [&](const Batch& pairs, size_t pair) {
      const bool has_left = !pairs.columns[kLeft].is_null(pair);
      return unpack(sides_[kLeft], pairs.columns[kLeft], pair, has_left, batch) +
             unpack(sides_[kRight], pairs.columns[kRight], pair, !has_left, batch);
    });
    if (more) return true;
    for (Side& side : sides_) side.rows.reset();
    return false;
  }

 private:
  struct Side {
    std::vector<OpaqueKey> keys;
    std::vector<size_t> matched;          // the columns of those keys
    std::vector<size_t> carried, places;  // its other columns, and where they go in the output
    std::optional<RowStore> rows;
  };

  void add_match(std::span<const NamedShape> inputs, const std::string& left_name, const std::string& right_name) {
    const size_t left_index = require_field(inputs[kLeft].shape.fields, left_name, inputs[kLeft].name);
    const size_t right_index = require_field(inputs[kRight].shape.fields, right_name, inputs[kRight].name);
    const Field &left = inputs[kLeft].shape.fields[left_index], &right = inputs[kRight].shape.fields[right_index];
    if (std::ranges::contains(sides_[kLeft].matched, left_index)) {
      throw Error(ErrorKind::invalid, "the field is named twice").column(left.name);
    }
    const auto common = common_field(left, right);
    if (!common) {
      throw Error(ErrorKind::invalid, fmt::format("{} cannot be compared exactly with {}, which is {}",
                                                  to_string(left.type), right.name, to_string(right.type)))
          .column(left.name)
          .hint("cast one of them in a select step");
    }
    // A right row without a match shows its key in the left's field.
    if (keeps_right_) {
      shape_.fields[left_index] = *common;
      shared_keys_.push_back(shared_keys_.size());
      shared_places_.push_back(left_index);
    }
    sides_[kLeft].keys.emplace_back(left_index, left.type, *common);
    sides_[kLeft].matched.push_back(left_index);
    sides_[kRight].keys.emplace_back(right_index, right.type, *common);
    sides_[kRight].matched.push_back(right_index);
  }

  void place_left(size_t count) {
    for (size_t i = 0; i < count; ++i) {
      if (!std::ranges::contains(shared_places_, i)) sides_[kLeft].carried.push_back(i);
    }
    sides_[kLeft].places = sides_[kLeft].carried;
  }

  void place_right(const NamedShape& right) {
    const Names left_names = names_of(shape_.fields);
    for (size_t i = 0; i < right.shape.fields.size(); ++i) {
      if (std::ranges::contains(sides_[kRight].matched, i)) continue;
      Field field = right.shape.fields[i];
      field.nullable |= keeps_left_;
      const auto clashes = [&](const std::string& name) { return equals_ignoring_case(name, field.name); };
      if (std::ranges::any_of(left_names, clashes)) field.name = right.name + "_" + field.name;
      sides_[kRight].carried.push_back(i);
      sides_[kRight].places.push_back(shape_.fields.size());
      shape_.fields.push_back(std::move(field));
    }
    require_distinct_names(shape_.fields);
  }

  void describe_rows(const Table& left, const Table& right) {
    const auto is_matched = [&](const std::string& name) {
      return std::ranges::contains(sides_[kRight].matched, *find_field(right.fields, name));
    };
    const bool one_match_at_most = !right.key.empty() && std::ranges::all_of(right.key, is_matched);
    if (one_match_at_most && !keeps_right_) shape_.key = left.key;
    const auto row_bytes = [](const Table& side) { return side.bytes / std::max<int64_t>(side.rows, 1); };
    shape_.rows = std::max(left.rows, right.rows);
    shape_.bytes = std::max(left.bytes + right.bytes, shape_.rows * (row_bytes(left) + row_bytes(right)));
    shape_.is_view = left.is_view || right.is_view;
  }

  Query prepare(Workspace& workspace) const {
    Schema fields;
    for (const OpaqueKey& key : sides_[kLeft].keys) fields.push_back(key.field(fields.size()));
    const std::string equal =
        join_each(fields, " AND ", [](const Field& key) { return fmt::format("l.{0} = r.{0}", key.name); });
    fields.push_back(RowStore::address_field());
    const char* kind = keeps_left_ ? (keeps_right_ ? "FULL" : "LEFT") : (keeps_right_ ? "RIGHT" : "INNER");
    return prepare_query(workspace,
                         fmt::format("SELECT l.{0}, r.{0} FROM l {1} JOIN r ON {2}", fields.back().name, kind, equal),
                         {{"l", fields}, {"r", fields}}, Sight::tables);
  }

  // Sets one side's fields in the next row of the batch, and returns their size.
  size_t unpack(Side& side, const Column& addresses, size_t pair, bool supplies_keys, Batch& batch) const {
    if (addresses.is_null(pair)) {
      for (const size_t place : side.places) batch.columns[place].set_null(batch.rows);
      return 0;
    }
    const std::string_view packed = side.rows->get(addresses.get<size_t>(pair));
    const std::string_view keys = unpack_row(packed, side.places, batch.rows, batch);
    if (supplies_keys) unpack_row(keys, shared_places_, batch.rows, batch);
    return packed.size();
  }

  bool keeps_left_, keeps_right_;  // their rows without a match
  std::array<Side, 2> sides_;
  std::vector<size_t> shared_keys_, shared_places_;  // keys that either side may supply, and their output columns
  Table shape_;
  std::optional<TableQuery> query_;
  Batch converted_;
};

}  // namespace

TableStep make_table_step(const JoinStep& options, std::span<const NamedShape> inputs, Workspace& workspace) {
  return std::make_unique<Join>(options, inputs, workspace);
}

}  // namespace penstock::transforms
