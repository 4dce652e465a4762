#include "engine/needed_fields.h"

#include <algorithm>

#include "core/strings.h"
#include "sql/dialect.h"

namespace penstock {
namespace {

using transforms::FieldNames;

const Step* only_reader(const Pipeline& pipeline, const Step& step) {
  const auto reads_it = [&](const Step& other) { return std::ranges::contains(other.from, step.name); };
  if (std::ranges::count_if(pipeline.steps, reads_it) != 1) return nullptr;
  const Step& reader = *std::ranges::find_if(pipeline.steps, reads_it);
  return reader.from.size() == 1 ? &reader : nullptr;
}

// Each call notes what a step names, and says whether the rows go on with their other fields.
struct Needs {
  transforms::Workspace& workspace;
  std::optional<FieldNames> names = FieldNames();

  void add_sql(const std::string& sql) {
    if (names && !names->add(workspace, sql)) names.reset();
  }
  void add_fields(const Names& fields) {
    for (const std::string& field : fields) {
      if (names) names->read.insert(lower(field));
    }
  }

  bool operator()(const ThrottleStep& step) { return step.bytes_per_second == 0 || give_up(); }
  bool operator()(const FilterStep& step) {
    add_sql("SELECT " + duckdb::bracketed(step.where));
    return true;
  }
  bool operator()(const ComputeStep& step) {
    add_sql("SELECT " + transforms::select_items(step.fields));
    return true;
  }
  bool operator()(const AggregateStep& step) {
    add_fields(step.by);
    if (!step.fields.empty()) add_sql("SELECT " + transforms::select_items(step.fields));
    return false;
  }
  bool operator()(const SqlStep& step) {
    add_sql(step.query);
    return false;
  }
  bool operator()(const SelectStep& step) {
    add_fields(step.keep);
    return (step.keep.empty() || step.numbered) && give_up();
  }
  bool operator()(const auto& /*step*/) { return give_up(); }

  bool give_up() {
    names.reset();
    return false;
  }
};

}  // namespace

std::optional<FieldNames> needed_fields(const Pipeline& pipeline, const Step& input, transforms::Workspace& workspace) {
  const auto& options = std::get<InputStep>(input.options);
  // A reject is kept whole, and an incremental run tells rows apart by all that they hold.
  if (pipeline.settings.max_rejects.allows_any() || options.incremental) return std::nullopt;
  if (!options.endpoint || !find_dialect(options.endpoint->system)->takes_sql()) return std::nullopt;
  if (!options.query.empty() || !options.fields.empty()) return std::nullopt;

  // Most pipelines have no such step, and need not wait for their SQL to be parsed twice.
  std::vector<const Step*> chain;
  for (const Step* step = &input; (step = only_reader(pipeline, *step)) != nullptr;) chain.push_back(step);
  const auto may_narrow = [](const Step* step) {
    return std::holds_alternative<AggregateStep>(step->options) || std::holds_alternative<SqlStep>(step->options) ||
           std::holds_alternative<SelectStep>(step->options);
  };
  if (std::ranges::none_of(chain, may_narrow)) return std::nullopt;

  Needs needs{workspace};
  if (!options.source_table_field.empty()) needs.names = FieldNames{.made = {lower(options.source_table_field)}};
  for (const Step* step : chain) {
    if (!std::visit(needs, step->options)) return needs.names;
  }
  return std::nullopt;
}

}  // namespace penstock
