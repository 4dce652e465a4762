#include "pipeline/graph.h"

#include <algorithm>
#include <map>

#include "core/strings.h"
#include "pipeline/mistakes.h"

namespace penstock {
namespace {

using Inputs = std::vector<std::vector<size_t>>;  // for each step, the positions of those it reads from

size_t place_of_input(const GraphStep& step, size_t index) {
  const Node& from = *step.node->find("from");
  return index < from.items.size() ? from.items[index].at : from.at;
}

Inputs link(const std::vector<GraphStep>& steps, Scope& scope) {
  std::map<std::string, size_t> positions;
  Names sources;
  for (size_t i = 0; i < steps.size(); ++i) {
    const std::string& name = steps[i].step.name;
    if (name.empty()) continue;
    if (!positions.emplace(name, i).second) {
      scope.report(steps[i].node->find("name")->at, mistake("another step is already named " + shown(name)));
    } else if (steps[i].role == nullptr || steps[i].role->yields_rows) {
      sources.push_back(name);
    }
  }
  Inputs inputs(steps.size());
  for (size_t i = 0; i < steps.size() && !scope.is_full(); ++i) {
    for (size_t k = 0; k < steps[i].step.from.size(); ++k) {
      const std::string& name = steps[i].step.from[k];
      const auto found = positions.find(name);
      if (found == positions.end()) {
        scope.report(place_of_input(steps[i], k), unknown("step", name, sources));
      } else {
        inputs[i].push_back(found->second);
      }
    }
  }
  return inputs;
}

// Depth first, with a stack of its own, so that a long chain cannot exhaust the thread's.
std::vector<size_t> sort(const std::vector<GraphStep>& steps, const Inputs& inputs, Scope& scope) {
  enum class State : uint8_t { unseen, open, done };
  std::vector<State> states(steps.size(), State::unseen);
  std::vector<size_t> next_input(steps.size()), order, path;
  for (size_t root = 0; root < steps.size(); ++root) {
    if (states[root] == State::unseen) path.push_back(root);
    while (!path.empty()) {
      const size_t step = path.back();
      states[step] = State::open;
      if (next_input[step] == inputs[step].size()) {
        states[step] = State::done;
        order.push_back(step);
        path.pop_back();
        continue;
      }
      const size_t input = inputs[step][next_input[step]++];
      const std::string& name = steps[input].step.name;
      const size_t at = steps[step].node->find("from")->at;
      if (states[input] == State::open) {
        const auto cycle = std::ranges::subrange(std::ranges::find(path, input), path.end());
        std::string names = join_each(cycle, " <- ", [&steps](size_t member) { return steps[member].step.name; });
        scope.report(at, mistake("the steps form a cycle: " + shown(names.append(" <- ").append(name))));
      } else if (steps[input].role != nullptr && !steps[input].role->yields_rows) {
        scope.report(at,
                     mistake("the step " + shown(name) + " yields no rows", "read from the step that it reads from"));
      }
      if (states[input] == State::unseen) path.push_back(input);
    }
  }
  return order;
}

// Only rows that come from tables have a name to give to the target.
void check_target_names(const std::vector<GraphStep>& steps, const Inputs& inputs, Scope& scope) {
  for (size_t i = 0; i < steps.size(); ++i) {
    const Node& node = *steps[i].node;
    if (!std::holds_alternative<OutputStep>(steps[i].step.options) || node.find("table") != nullptr) continue;
    for (const size_t input : inputs[i]) {
      if (steps[input].node->find("query") != nullptr || steps[input].node->find("path") != nullptr) {
        scope.report(node.at, mistake("the output step needs 'table', because " + shown(steps[input].step.name) +
                                      " reads no table"));
      }
    }
  }
}

}  // namespace

std::vector<Step> order_steps(std::vector<GraphStep> steps, const Node& list, Scope& scope) {
  const bool only_sources =
      std::ranges::all_of(steps, [](const GraphStep& step) { return step.role != nullptr && step.role->yields_rows; });
  if (only_sources && steps.size() == list.items.size())
    scope.report(list.key_at, mistake("the pipeline has no output step"));
  const Inputs inputs = link(steps, scope);
  check_target_names(steps, inputs, scope);
  std::vector<Step> ordered;
  for (const size_t position : sort(steps, inputs, scope)) ordered.push_back(std::move(steps[position].step));
  return ordered;
}

}  // namespace penstock
