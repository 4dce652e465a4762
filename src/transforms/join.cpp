#include <fmt/format.h>

#include <array>

#include "core/strings.h"
#include "transforms/join_index.h"
#include "transforms/join_layout.h"
#include "transforms/row_store.h"
#include "transforms/table_query.h"

namespace penstock::transforms {
namespace {

constexpr size_t kLeft = JoinLayout::kLeft, kRight = JoinLayout::kRight;

// DuckDB gets the keys and the address of each row, and gives back pairs of addresses.
class Join : public JoinTransform {
 public:
  Join(const JoinStep& options, std::span<const NamedShape> inputs, Workspace& workspace)
      : layout_(options, inputs), query_(workspace, prepare(workspace)) {
    for (std::optional<RowStore>& rows : rows_) rows.emplace(workspace);
    mixing.matches = {{.sides = {{{kLeft}, {kRight}}},
                       .may_be_missing = {layout_.sides[kRight].is_kept, layout_.sides[kLeft].is_kept},
                       .equal_fields = options.match}};
  }

  [[nodiscard]] const Table& shape() const override { return layout_.shape; }

  void add(size_t input, Batch& batch) override {
    Columns columns = layout_.keys_of(input, batch);
    if (!batch.faults.empty()) return;
    if (layout_.sides[input].time) columns.push_back(&layout_.times(input));
    const bool is_indexed = input == kRight && may_index(layout_);
    const Column& addresses = rows_[input]->add(batch.rows, [&](size_t row, Buffer& out) {
      layout_.pack(input, batch, row, out);
      if (is_indexed && rows_[input]->end_in_memory()) append_index_key(columns, row, out);
    });
    columns.push_back(&addresses);
    query_.add(input, columns, batch);
    if (is_indexed) right_rows_ += batch.rows;
  }

  std::optional<PassingJoin> without_gathering() override {
    return may_index(layout_) ? index_right_side(layout_, *rows_[kRight], right_rows_) : std::nullopt;
  }

  bool read(Batch& batch) override {
    const bool more = query_.expand(batch, [&](const Batch& pairs, size_t pair) {
      const auto packed = [&](size_t side) {
        const Column& addresses = pairs.columns[side];
        return addresses.is_null(pair) ? std::nullopt
                                       : JoinLayout::Packed(rows_[side]->get(addresses.get<size_t>(pair)));
      };
      return layout_.unpack(packed(kLeft), packed(kRight), batch, batch.rows);
    });
    if (more) return true;
    for (std::optional<RowStore>& rows : rows_) rows.reset();
    return false;
  }

 private:
  Query prepare(Workspace& workspace) const {
    const auto& [left, right] = layout_.sides;
    Schema fields;
    for (const OpaqueKey& key : left.keys) fields.push_back(key.field(fields.size()));
    std::string matches =
        join_each(fields, " AND ", [](const Field& key) { return fmt::format("l.{0} = r.{0}", key.name); });
    if (left.time)
      matches += fmt::format(" AND l.{0} >= r.{0}", fields.emplace_back(left.time->field(fields.size())).name);
    fields.push_back(RowStore::address_field());
    const char* kind = left.is_kept ? (right.is_kept ? "FULL" : "LEFT") : (right.is_kept ? "RIGHT" : "INNER");
    return prepare_query(workspace,
                         fmt::format("SELECT l.{0}, r.{0} FROM l {1}{2} JOIN r ON {3}", fields.back().name,
                                     left.time ? "ASOF " : "", kind, matches),
                         {{"l", fields}, {"r", fields}}, Sight::tables);
  }

  JoinLayout layout_;
  std::array<std::optional<RowStore>, 2> rows_;
  TableQuery query_;
  size_t right_rows_ = 0;
};

}  // namespace

TableStep make_table_step(const JoinStep& options, std::span<const NamedShape> inputs, Workspace& workspace) {
  return std::make_unique<Join>(options, inputs, workspace);
}

}  // namespace penstock::transforms
