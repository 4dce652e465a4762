#include "pipeline/stream_rules.h"

#include <algorithm>
#include <set>

#include "pipeline/mistakes.h"

namespace penstock {
namespace {

void forbid(const GraphStep& step, const char* key, const std::string& why, const std::string& hint, Scope& scope) {
  if (const Node* entry = step.node->find(key)) scope.report(entry->key_at, mistake(shown(key) + " " + why, hint));
}

void check_followed(const GraphStep& input, Scope& scope) {
  const std::string as_lookup = "read a table, or make this step the right side of a join with lookup: true";
  forbid(input, "query", "has no changes to follow", as_lookup, scope);
  forbid(input, "path", "has no changes to follow", as_lookup, scope);
  forbid(input, "filter", "is worked out by the source, which does not do so for its log", "use a filter step", scope);
  forbid(input, "incremental", "does not apply to a stream", "remove it: the log says what is new", scope);
}

void check_output(const GraphStep& step, const OutputStep& output, Scope& scope) {
  for (const char* key : {"before", "after"})
    forbid(step, key, "does not apply to a stream", "run that SQL yourself, or in a batch pipeline", scope);
  if (output.changes == Changes::apply) {
    forbid(step, "path", "names a file, whose rows cannot be updated or deleted", "set changes: append", scope);
    return;
  }
  for (const char* key : {"key", "mode", "add_columns"})
    forbid(step, key, "does not apply with changes: append", "remove it", scope);
}

}  // namespace

void check_stream_rules(std::span<const GraphStep> steps, Scope& scope) {
  if (!scope.is_stream) {
    for (const GraphStep& step : steps) {
      for (const char* key : {"start", "changes", "add_columns"}) {
        if (step.role != nullptr) forbid(step, key, "applies only to a stream", "set mode: stream", scope);
      }
    }
    return;
  }
  std::set<std::string> followed;
  for (const GraphStep& each : steps) {
    const Step& step = each.step;
    const auto* join = std::get_if<JoinStep>(&step.options);
    const bool looks_up = join != nullptr && join->lookup && step.from.size() == 2;
    followed.insert(step.from.begin(), step.from.end() - (looks_up ? 1 : 0));
    const auto is_transform_on_right = [&](const GraphStep& other) {
      return other.step.name == step_named_by(step.from.back()) && !other.step.from.empty();
    };
    if (looks_up && std::ranges::any_of(steps, is_transform_on_right))
      forbid(each, "lookup", "needs an input step on the right", "transform its fields after the join", scope);
  }
  for (const GraphStep& each : steps) {
    const auto& options = each.step.options;
    if (each.role == nullptr) continue;
    if (std::holds_alternative<InputStep>(options) && followed.contains(each.step.name)) check_followed(each, scope);
    if (const auto* output = std::get_if<OutputStep>(&options)) check_output(each, *output, scope);
    if (std::holds_alternative<SqlStep>(options) || std::holds_alternative<DeduplicateStep>(options)) {
      scope.report(each.node->find("type")->at,
                   mistake("a " + std::string(each.role->name) + " step cannot run on a stream",
                           "use filter, compute, join and aggregate steps, or mode: batch"));
    }
  }
}

}  // namespace penstock
