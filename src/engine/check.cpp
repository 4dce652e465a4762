#include <algorithm>

#include "connectors/registry.h"
#include "engine/engine.h"
#include "engine/output.h"
#include "pipeline/table_expression.h"

namespace penstock {

std::vector<Error> check_pipeline(const Pipeline& pipeline, const RunOptions& options) {
  Progress progress;
  Run run(pipeline, options, progress);
  Attempt attempt(run);
  Graph graph(attempt, false);
  std::vector<Error> problems;
  std::set<std::string> broken;
  for (const Step& step : pipeline.steps) {
    try {
      const bool is_cut_off =
          std::ranges::any_of(step.from, [&](const std::string& name) { return broken.contains(name); });
      if (is_cut_off) broken.insert(step.name);
      if (std::holds_alternative<InputStep>(step.options)) graph.input(step).check();
      if (const auto* output = std::get_if<OutputStep>(&step.options)) {
        OutputState state;
        if (is_cut_off) {
          open_output(*output, attempt.context);
        } else {
          const Output checked(attempt, graph, step, state);
        }
      }
    } catch (Error& error) {
      if (error.kind() == ErrorKind::cancelled) throw;
      problems.push_back(error.step(step.name));
      broken.insert(step.name);
    }
  }
  return problems;
}

std::vector<Table> list_tables(const Endpoint& endpoint, const std::string& expression, const RunOptions& options) {
  const Pipeline none;
  Progress progress;
  Run run(none, options, progress);
  const Attempt attempt(run);
  const auto source = open_source(endpoint, attempt.context);
  return describe_in_order(*source, match_tables(expression, *source));
}

}  // namespace penstock
