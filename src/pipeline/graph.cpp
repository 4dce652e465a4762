#include "pipeline/graph.h"

#include <algorithm>
#include <map>

#include "core/strings.h"
#include "pipeline/mistakes.h"
#include "pipeline/stream_rules.h"

namespace penstock {
namespace {

using Inputs = std::vector<std::vector<size_t>>;  // for each step, the positions of those it reads from

size_t place_of_input(const GraphStep& step, size_t index) {
  const Node& from = *step.node->find("from");
  return index < from.items.size() ? from.items[index].at : from.at;
}

void check_exit(const std::string& from, const GraphStep& source, size_t at, Scope& scope) {
  const std::string& name = source.step.name;
  if (std::holds_alternative<RouteStep>(source.step.options)) {
    if (from == name + ".true" || from == name + ".false") return;
    scope.report(at, mistake("the route " + shown(name) + " has two exits",
                             "read from " + name + ".true or " + name + ".false"));
  } else if (from != name && source.role != nullptr) {
    scope.report(at, mistake("only a route has exits, and " + shown(name) + " is not one"));
  }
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
      const auto found = positions.find(positions.contains(name) ? name : step_named_by(name));
      if (found == positions.end()) {
        scope.report(place_of_input(steps[i], k), unknown("step", step_named_by(name), sources));
      } else {
        check_exit(name, steps[found->second], place_of_input(steps[i], k), scope);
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

// Only rows that come from tables, each on its own, have a name to give to the target.
void check_target_names(const std::vector<GraphStep>& steps, const Inputs& inputs, const std::vector<size_t>& order,
                        Scope& scope) {
  std::vector<std::string> why_nameless(steps.size());
  for (const size_t i : order) {
    const auto& [step, node, role] = steps[i];
    if (!inputs[i].empty()) why_nameless[i] = why_nameless[inputs[i].front()];
    const bool has_target =
        node->find("table") != nullptr || node->find("collection") != nullptr || node->find("path") != nullptr;
    if (std::holds_alternative<OutputStep>(step.options)) {
      if (has_target || why_nameless[i].empty()) continue;
      scope.report(node->at, mistake("the output step needs 'table', because " + why_nameless[i]));
    } else if (role != nullptr && !role->keeps_tables) {
      why_nameless[i] = "after " + shown(step.name) + " rows belong to no source table";
    } else if (node->find("query") != nullptr || node->find("path") != nullptr) {
      why_nameless[i] = shown(step.name) + " reads no table";
    }
  }
}

// The engine follows a chain of steps by recursion.
void check_depth(const std::vector<GraphStep>& steps, const Inputs& inputs, const std::vector<size_t>& order,
                 Scope& scope) {
  constexpr size_t kLongestChain = 250;
  std::vector<size_t> depths(steps.size(), 1);
  for (const size_t i : order) {
    for (const size_t input : inputs[i]) depths[i] = std::max(depths[i], depths[input] + 1);
    if (depths[i] <= kLongestChain) continue;
    scope.report(steps[i].node->at,
                 mistake("more than " + std::to_string(kLongestChain) + " steps follow one another"));
    return;
  }
}

}  // namespace

std::vector<Step> order_steps(std::vector<GraphStep> steps, const Node& list, Scope& scope) {
  const bool only_sources =
      std::ranges::all_of(steps, [](const GraphStep& step) { return step.role != nullptr && step.role->yields_rows; });
  const bool is_fragment = scope.confinement != nullptr && scope.confinement->is_fragment;
  if (only_sources && !is_fragment && steps.size() == list.items.size())
    scope.report(list.key_at, mistake("the pipeline has no output step"));
  const Inputs inputs = link(steps, scope);
  const std::vector<size_t> order = sort(steps, inputs, scope);
  check_target_names(steps, inputs, order, scope);
  check_depth(steps, inputs, order, scope);
  check_stream_rules(steps, scope);
  std::vector<Step> ordered;
  ordered.reserve(order.size());
  for (const size_t position : order) ordered.push_back(std::move(steps[position].step));
  return ordered;
}

}  // namespace penstock
