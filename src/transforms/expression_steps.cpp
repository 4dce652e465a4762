// filter, route and compute.
#include <fmt/format.h>

#include "transforms/evaluator.h"
#include "transforms/row_step.h"
#include "transforms/shapes.h"
#include "transforms/steps.h"

namespace penstock::transforms {
namespace {

struct Expressions {
  Workspace& workspace;
  Query query;
  std::vector<size_t> targets;  // where in the batch each result goes
};

class Compute : public RowOperator {
 public:
  explicit Compute(const Expressions& plan) : targets_(plan.targets), evaluator_(plan.workspace, plan.query) {}

  void apply(Batch& batch) override {
    Batch* result = evaluator_.evaluate(batch);
    if (result == nullptr) return;
    for (size_t i = 0; i < targets_.size(); ++i) {
      if (targets_[i] == batch.columns.size()) batch.columns.emplace_back();
      std::swap(batch.columns[targets_[i]], result->columns[i]);
    }
  }

 private:
  const std::vector<size_t>& targets_;
  Evaluator evaluator_;
};

void keep_where(Batch& batch, const Column& verdicts, bool wanted, std::vector<uint32_t>& kept) {
  kept.resize(batch.rows);
  size_t count = 0;
  for (uint32_t row = 0; row < batch.rows; ++row) {
    kept[count] = row;
    count += (verdicts.get<int64_t>(row) != 0) == wanted ? 1 : 0;
  }
  batch.keep(std::span(kept).first(count));
}

class Filter : public RowOperator {
 public:
  explicit Filter(const Expressions& plan) : evaluator_(plan.workspace, plan.query) {}

  void apply(Batch& batch) override {
    if (const Batch* result = evaluator_.evaluate(batch)) keep_where(batch, result->columns.front(), true, kept_);
  }

 private:
  Evaluator evaluator_;
  std::vector<uint32_t> kept_;
};

class RouteExit : public RowOperator {
 public:
  explicit RouteExit(bool exit) : exit_(exit) {}

  void apply(Batch& batch) override {
    const Column verdicts = std::move(batch.columns.back());
    batch.columns.pop_back();
    keep_where(batch, verdicts, exit_, kept_);
  }

 private:
  bool exit_;
  std::vector<uint32_t> kept_;
};

Query prepare_select(Workspace& workspace, const std::string& items, size_t count, const Table& input) {
  Query query =
      prepare_query(workspace, fmt::format("SELECT {} FROM {}", items, kRows), {{kRows, input.fields}}, Sight::row);
  if (query.result.size() != count) throw Error(ErrorKind::invalid, "an expression must give a single value");
  return query;
}

Query prepare_condition(Workspace& workspace, const std::string& condition, const Table& input) {
  const std::string verdict = fmt::format("CASE WHEN {} THEN 1 ELSE 0 END", duckdb::bracketed(condition));
  Query query = prepare_select(workspace, verdict, 1, input);
  // A fault in a condition is put down to the field that it tests, if it tests only one.
  const auto& operands = query.sources.front().operands;
  query.result.front().name = operands.size() == 1 ? operands.front().field.name : "";
  return query;
}

}  // namespace

RowStep make_row_step(const FilterStep& options, const Table& input, Workspace& workspace) {
  return row_step<Filter>(input, Expressions{workspace, prepare_condition(workspace, options.where, input)});
}

RowStep make_row_step(const RouteStep& options, const Table& input, Workspace& workspace) {
  Table shape = input;
  shape.fields.push_back({.name = "_penstock_exit", .type = Type::of(Kind::boolean), .nullable = false});
  return row_step<Compute>(
      shape, Expressions{workspace, prepare_condition(workspace, options.where, input), {input.fields.size()}});
}

RowStep make_route_exit(const Table& routed, bool exit) {
  Table shape = routed;
  shape.fields.pop_back();
  return row_step<RouteExit>(shape, exit);
}

RowStep make_row_step(const ComputeStep& options, const Table& input, Workspace& workspace) {
  Expressions plan{workspace, prepare_fields(options.fields, [&](auto fields) {
                     return prepare_select(workspace, select_items(fields), fields.size(), input);
                   })};
  Table shape = input;
  for (size_t i = 0; i < options.fields.size(); ++i) {
    Field& field = plan.query.result[i];
    field.name = options.fields[i].first;
    if (const auto replaced = find_field(input.fields, field.name)) {
      field.name = input.fields[*replaced].name;
      field.comment = input.fields[*replaced].comment;
      forget_key_with(shape, field.name);
      shape.fields[*replaced] = field;
      plan.targets.push_back(*replaced);
    } else {
      plan.targets.push_back(shape.fields.size());
      shape.fields.push_back(field);
    }
  }
  return row_step<Compute>(shape, std::move(plan));
}

}  // namespace penstock::transforms
