#include <fmt/format.h>

#include <numeric>

#include "core/row_bytes.h"
#include "core/strings.h"
#include "transforms/opaque.h"
#include "transforms/shapes.h"
#include "transforms/steps.h"
#include "transforms/table_query.h"

namespace penstock::transforms {
namespace {

struct Order {
  size_t column;
  bool descending = false;
};

Order parse_order(const Schema& fields, const std::string& text) {
  const size_t space = text.rfind(' ');
  const std::string direction = space == std::string::npos ? "" : lower(text.substr(space + 1));
  const bool has_direction = (direction == "asc" || direction == "desc") && !find_field(fields, text);
  const std::string name(has_direction ? trim(std::string_view(text).substr(0, space)) : text);
  return {.column = find_fields(fields, {name}).front(), .descending = has_direction && direction == "desc"};
}

// Whether the plain bits of such values sort as the values do.
bool sorts_as_bits(Kind kind) { return kind != Kind::decimal && kind != Kind::number && kind != Kind::interval; }

// The winners are found among the keys alone, so that whole rows are never sorted.
class Deduplicate : public TableTransform {
 public:
  Deduplicate(const DeduplicateStep& options, const Table& input, Workspace& workspace)
      : shape_(input), all_(input.fields.size()) {
    std::iota(all_.begin(), all_.end(), 0);
    std::vector<size_t> opaque = options.key.empty() ? all_ : find_fields(input.fields, options.key);
    Schema key;
    for (const size_t index : opaque) key.push_back(input.fields[index]);
    if (!options.key.empty()) offer_key(shape_, key);

    Schema fields = input.fields;
    keys_ = opaque_keys(input.fields, opaque);
    const auto declare_key = [&](size_t number) { return fields.emplace_back(keys_[number].field(number)).name; };
    Names partition, order;
    for (size_t i = 0; i < keys_.size(); ++i) partition.push_back(declare_key(i));

    const bool last = options.keep == Keep::last;
    for (const std::string& text : options.order_by) {
      const auto [index, descending] = parse_order(input.fields, text);
      const Field& field = input.fields[index];
      std::string value = enclose(field.name, '"');
      if (sorts_as_bits(field.type.kind)) {
        keys_.emplace_back(index, field.type, field);
        value = declare_key(keys_.size() - 1);
      }
      order.push_back(value + (descending != last ? " DESC NULLS LAST" : " ASC NULLS FIRST"));
    }
    order.emplace_back(last ? "_penstock_position DESC" : "_penstock_position");
    fields.push_back({.name = "_penstock_position", .type = Type::integer(64)});
    fields.push_back(packed_field());

    const std::string winners =
        options.order_by.empty()
            ? fmt::format("SELECT {}(_penstock_position) FROM {} GROUP BY {}", last ? "max" : "min", kRows, join(partition))
            : fmt::format("SELECT _penstock_position FROM {} QUALIFY rank() OVER (PARTITION BY {} ORDER BY {}) = 1", kRows,
                          join(partition), join(order));
    const std::string sql =
        fmt::format("SELECT {} FROM {} WHERE _penstock_position IN ({})", fields.back().name, kRows, winners);
    query_.emplace(workspace, prepare_query(workspace, sql, {{kRows, fields}}, Sight::tables));
  }

  [[nodiscard]] const Table& shape() const override { return shape_; }
  [[nodiscard]] bool needs_order() const override { return true; }

  void add(size_t input, Batch& batch) override {
    Columns columns = columns_of(batch);
    for (OpaqueKey& key : keys_) columns.push_back(&key.bits(batch));
    positions_.reset(Layout::word, batch.rows);
    for (size_t row = 0; row < batch.rows; ++row) positions_.set(row, next_position_++);
    pack_rows(batch, all_, packed_);
    columns.insert(columns.end(), {&positions_, &packed_});
    query_->add(input, columns, batch);
  }

  bool read(Batch& batch) override {
    winners_.reset(query_->result(), packed_limits(batch));
    const bool more = query_->read(winners_);
    for (size_t row = 0; row < winners_.rows; ++row) unpack_row(winners_.columns[0].bytes(row), all_, row, batch);
    batch.rows = winners_.rows;
    return more;
  }

 private:
  Table shape_;
  std::vector<size_t> all_;
  std::vector<OpaqueKey> keys_;  // then the fields of the order that sort as bits
  std::optional<TableQuery> query_;
  int64_t next_position_ = 0;
  Column positions_, packed_;
  Batch winners_;
};

}  // namespace

TableStep make_table_step(const DeduplicateStep& options, std::span<const NamedShape> inputs, Workspace& workspace) {
  return std::make_unique<Deduplicate>(options, inputs.front().shape, workspace);
}

}  // namespace penstock::transforms
