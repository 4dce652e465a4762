#include <fmt/format.h>

#include "core/row_bytes.h"
#include "core/strings.h"
#include "transforms/opaque.h"
#include "transforms/row_store.h"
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

// DuckDB gets the keys and the address of each row, and gives back the addresses of the winners.
class Deduplicate : public TableTransform {
 public:
  Deduplicate(const DeduplicateStep& options, const Table& input, Workspace& workspace)
      : shape_(input), all_(first_columns(input.fields.size())), rows_(std::in_place, workspace) {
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
      if (order.empty() && !options.key.empty()) {
        mixing.groups = {{.inputs = {0}, .by = options.key}};
        if (descending != last) mixing.groups.front().by.push_back(field.name);  // the greatest wins
      }
      std::string value = enclose(field.name, '"');
      if (sorts_as_bits(field.type.kind)) {
        keys_.emplace_back(index, field.type, field);
        value = declare_key(keys_.size() - 1);
      }
      order.push_back(value + (descending != last ? " DESC NULLS LAST" : " ASC NULLS FIRST"));
    }
    const std::string address = fields.emplace_back(RowStore::address_field()).name;
    order.push_back(last ? address + " DESC" : address);

    const std::string sql =
        options.order_by.empty()
            ? fmt::format("SELECT {}({}) FROM {} GROUP BY {} ORDER BY 1", last ? "max" : "min", address, kRows,
                          join(partition))
            : fmt::format("SELECT {} FROM {} QUALIFY rank() OVER (PARTITION BY {} ORDER BY {}) = 1 ORDER BY 1", address,
                          kRows, join(partition), join(order));
    query_.emplace(workspace, prepare_query(workspace, sql, {{kRows, fields}}, Sight::tables));
  }

  [[nodiscard]] const Table& shape() const override { return shape_; }
  [[nodiscard]] bool needs_order() const override { return true; }

  void add(size_t input, Batch& batch) override {
    Columns columns = columns_of(batch);
    for (OpaqueKey& key : keys_) columns.push_back(&key.bits(batch));
    columns.push_back(&rows_->add(batch.rows, [&](size_t row, Buffer& out) { pack_row(batch, all_, row, out); }));
    query_->add(input, columns, batch);
  }

  bool read(Batch& batch) override {
    const bool more = query_->expand(batch, [&](const Batch& winners, size_t winner) {
      const std::string_view packed = rows_->get(winners.columns[0].get<size_t>(winner));
      unpack_row(packed, all_, batch.rows, batch);
      return packed.size();
    });
    if (!more) rows_.reset();
    return more;
  }

 private:
  Table shape_;
  std::vector<size_t> all_;
  std::vector<OpaqueKey> keys_;  // then the fields of the order that sort as bits
  std::optional<TableQuery> query_;
  std::optional<RowStore> rows_;
};

}  // namespace

TableStep make_table_step(const DeduplicateStep& options, std::span<const NamedShape> inputs, Workspace& workspace) {
  return std::make_unique<Deduplicate>(options, inputs.front().shape, workspace);
}

}  // namespace penstock::transforms
