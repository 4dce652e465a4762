// aggregate and sql: steps whose rows are the result of a query.
#include <fmt/format.h>

#include <algorithm>

#include "core/strings.h"
#include "transforms/opaque.h"
#include "transforms/shapes.h"
#include "transforms/steps.h"
#include "transforms/table_query.h"

namespace penstock::transforms {
namespace {

class QueryStep : public TableTransform {
 public:
  // The query sees `keys` after the fields of its input.
  QueryStep(Table shape, Workspace& workspace, const Query& query, std::vector<OpaqueKey> keys = {})
      : shape_(std::move(shape)), query_(workspace, query), keys_(std::move(keys)) {
    mixing = query.mixing;
  }

  [[nodiscard]] const Table& shape() const override { return shape_; }

  void add(size_t input, Batch& batch) override {
    Columns columns = columns_of(batch);
    for (OpaqueKey& key : keys_) columns.push_back(&key.bits(batch));
    query_.add(input, columns, batch);
  }

  bool read(Batch& batch) override { return query_.read(batch); }

 private:
  Table shape_;
  TableQuery query_;
  std::vector<OpaqueKey> keys_;
};

// The size of a result is put at that of its inputs.
Table sized_like(std::span<const NamedShape> inputs) {
  Table shape;
  for (const NamedShape& input : inputs) {
    shape.rows += input.shape.rows;
    shape.bytes += input.shape.bytes;
    shape.is_view |= input.shape.is_view;
  }
  return shape;
}

}  // namespace

TableStep make_table_step(const AggregateStep& options, std::span<const NamedShape> inputs, Workspace& workspace) {
  const Schema& input = inputs.front().shape.fields;
  const std::vector<size_t> by = find_fields(input, options.by);
  std::vector<OpaqueKey> keys = opaque_keys(input, by);
  Table shape = sized_like(inputs);
  Schema fields = input;
  Names groups;
  for (size_t i = 0; i < by.size(); ++i) {
    groups.push_back(fields.emplace_back(keys[i].field(i)).name);
    shape.fields.push_back(input[by[i]]);
  }
  offer_key(shape, shape.fields);

  Query query = prepare_fields(options.fields, [&](auto expressions) {
    Names items = groups, grouping = groups;
    if (!expressions.empty()) items.push_back(select_items(expressions));
    // An expression may use a field of `by` outside an aggregate. Only then need DuckDB know its value.
    const Names named = names_in(workspace, "SELECT " + join(items));
    for (const size_t index : by) {
      if (std::ranges::contains(named, lower(input[index].name))) grouping.push_back(enclose(input[index].name, '"'));
    }
    const std::string sql = fmt::format("SELECT {} FROM {} GROUP BY ({})", join(items), kRows, join(grouping));
    Query grouped = prepare_query(workspace, sql, {{kRows, fields}}, Sight::tables);
    if (grouped.result.size() != by.size() + expressions.size()) {
      throw Error(ErrorKind::invalid, "an expression must give a single value");
    }
    return grouped;
  });
  for (size_t i = 0; i < options.fields.size(); ++i) {
    shape.fields.emplace_back(query.result[by.size() + i]).name = options.fields[i].first;
  }
  require_distinct_names(shape.fields);
  query.mixing = {.groups = {{.inputs = {0}, .by = options.by}}};
  return std::make_unique<QueryStep>(std::move(shape), workspace, query, std::move(keys));
}

TableStep make_table_step(const SqlStep& options, std::span<const NamedShape> inputs, Workspace& workspace) {
  std::vector<QueryInput> tables;
  for (const NamedShape& input : inputs) tables.push_back({input.name, input.shape.fields});
  Query query = prepare_query(workspace, options.query, tables, Sight::tables);
  Table shape = sized_like(inputs);
  shape.fields = query.result;
  return std::make_unique<QueryStep>(std::move(shape), workspace, query);
}

}  // namespace penstock::transforms
