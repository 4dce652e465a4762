// Which pipelines can be cut into tasks that each see only some of the rows.
#include "spark/rules.h"

#include <fmt/format.h>

#include "pipeline/mistakes.h"
#include "pipeline/units.h"
#include "spark/spark.h"

namespace penstock::spark {
namespace {

constexpr size_t kLeft = 0, kRight = 1;
constexpr const char* kOtherWays = "run it without --spark, or do that work in the input's query";

struct Obstacle {
  const char* operator()(const AggregateStep& /*step*/) const { return "an aggregate needs all rows of a group"; }
  const char* operator()(const DeduplicateStep& /*step*/) const { return "deduplicate needs all rows of a key"; }
  const char* operator()(const SqlStep& /*step*/) const { return "a sql step needs all its rows"; }
  const char* operator()(const ThrottleStep& /*step*/) const { return "a throttle has to count all rows"; }
  const char* operator()(const JoinStep& step) const {
    if (step.kind == JoinKind::full) return "a full join needs all rows of both sides to tell which have no match";
    return nullptr;
  }
  const char* operator()(const auto& /*step*/) const { return nullptr; }
};

}  // namespace

std::vector<Error> find_obstacles(const Pipeline& pipeline) {
  if (pipeline.mode == RunMode::stream)
    return {mistake("a stream cannot run on Spark, as it applies a log in order", "run it without --spark")};
  std::vector<Error> obstacles;
  for (const Step& step : pipeline.steps) {
    const char* reason = std::visit(Obstacle(), step.options);
    if (reason == nullptr) continue;
    const bool limits_rate = std::holds_alternative<ThrottleStep>(step.options);
    obstacles.push_back(mistake(fmt::format("{}, and a Spark task sees only its own", reason),
                                limits_rate ? "limit the tasks with settings.concurrency instead" : kOtherWays)
                            .step(step.name));
  }
  return obstacles;
}

Error too_large(const Run& run, const Step& join, const std::string& side) {
  return mistake(
             fmt::format("on Spark every task gets one side of a join whole, and {} larger than settings.memory ({})",
                         side, kBytes.show(run.settings.memory)),
             std::string("raise settings.memory, ") + kOtherWays)
      .step(join.name);
}

size_t small_side(const Run& run, Graph& graph, const Step& join) {
  const auto& options = std::get<JoinStep>(join.options);
  const auto size = [&](size_t side) {
    const Table shape = graph.feed_of(join.from[side]).shape;
    return std::max(static_cast<size_t>(shape.bytes), shape.is_view ? run.settings.memory : 0);
  };
  // Whether a row has no match, or which match is the latest, shows only to whoever has all of the other side.
  const bool has_choice = options.kind == JoinKind::inner && options.as_of.empty();
  const bool is_left = has_choice ? size(kLeft) < size(kRight) : options.kind == JoinKind::right;
  const size_t side = is_left ? kLeft : kRight;
  if (size(side) <= run.settings.memory) return side;
  throw too_large(run, join,
                  has_choice ? "both are" : fmt::format("in this kind of join that is {}, which is", join.from[side]));
}

void check_joins(const Run& run, Graph& graph) {
  for (const Step& step : run.pipeline.steps) {
    if (std::holds_alternative<JoinStep>(step.options)) small_side(run, graph, step);
  }
}

std::vector<Error> find_large_joins(const Pipeline& pipeline, const RunOptions& options) {
  Progress progress;
  Run run(pipeline, options, progress);
  Attempt attempt(run);
  Graph graph(attempt);
  try {
    check_joins(run, graph);
  } catch (const Error& error) {
    return {error};
  }
  return {};
}

}  // namespace penstock::spark
