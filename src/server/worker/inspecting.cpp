// What the editor asks about a draft.
#include <algorithm>

#include "core/strings.h"
#include "engine/graph.h"
#include "engine/mapping.h"
#include "engine/narrowing.h"
#include "engine/targets.h"
#include "pipeline/mistakes.h"
#include "server/refusal.h"
#include "server/worker/task.h"
#include "stream/stream.h"

namespace penstock::server {
namespace {

Json references_to(const std::vector<TableName>& tables, const Pipeline& pipeline, const std::string& step) {
  const auto& written = std::get<OutputStep>(pipeline.step(step).options).table;
  Json references = Json::array();
  for (const TableName& table : tables) references.push(reference_to(written.value_or(TableName{"", table.name}), ""));
  return references;
}

// By the input's type and not its name, so that a thousand columns on each side make no million pairs.
Json risks_by_type(const Schema& input, const Schema& target) {
  Json risks = Json::object();
  for (const Field& from : input) {
    const std::string type = to_string(from.type);
    if (risks.has(type)) continue;
    Json risky = Json::object();
    for (const Field& to : target) {
      if (const char* risk = narrowing(from, to)) risky.append(to.name, risk);
    }
    risks.append(type, std::move(risky));
  }
  return risks;
}

std::optional<Table> find_target(const OutputStep& output, const Table& input, const SessionContext& context) {
  if (!output.endpoint) return std::nullopt;
  const auto sink = open_output(output, context);
  TableName name = output.table.value_or(TableName{"", input.name.name});
  if (name.space.empty()) name.space = sink->default_space();
  const std::vector<Table> found = sink->describe({&name, 1});
  return found.empty() ? std::nullopt : std::optional(found.front());
}

// Even of a mapping that still leaves out a column which the target or an upsert needs.
Json pairs_of(const Table& input, Table target, OutputStep output) {
  for (Field& field : target.fields) field.has_default = true;
  output.mode = WriteMode::insert;
  const Binding binding = bind(input, target, output);
  Json pairs = Json::array();
  for (size_t i = 0; i < binding.sources.size(); ++i) {
    const Field &from = input.fields[binding.sources[i]], &to = binding.plan.fields[i];
    pairs.push({{"target", to.name}, {"input", from.name}, {"risk", narrowing(from, to)}});
  }
  return pairs;
}

}  // namespace

Json fields_at_step(Task& task) {
  const Pipeline pipeline = task.pipeline();
  Progress progress;
  Run run(pipeline, task.options, progress);
  Attempt attempt(run);
  return {{"fields", fields_json(Graph(attempt, false).feed_of(task.request["step"].text()).shape)}};
}

Json preview_rows(Task& task) {
  constexpr size_t kLongestCell = 10'000, kMostBytes = size_t{4} << 20, kCellBytes = 16;
  const Sample sample =
      preview_step(task.pipeline(), task.request["step"].text(), task.request["rows"].integer(), task.options);
  Json rows = Json::array();
  size_t bytes = 0;
  for (const auto& row : sample.rows) {
    if (bytes > kMostBytes) {
      task.options.notice("the rows are large, so fewer are shown");
      break;
    }
    Json cells = Json::array();
    for (const auto& cell : row) {
      const std::string_view start = cell ? first_characters(*cell, kLongestCell) : "";
      bytes += start.size() + kCellBytes;
      cells.push(cell && start.size() < cell->size() ? std::string(start) + "…" : cell);
    }
    rows.push(std::move(cells));
  }
  return {{"fields", fields_json({.fields = sample.fields})}, {"rows", rows}};
}

Json weigh_mapping(Task& task) {
  const Pipeline pipeline = task.pipeline();
  const Step& step = pipeline.step(task.request["step"].text());
  const auto* output = std::get_if<OutputStep>(&step.options);
  if (output == nullptr) throw mistake("only an output has a mapping");
  Progress progress;
  Run run(pipeline, task.options, progress);
  Attempt attempt(run);
  const Table input = Graph(attempt, false).feed_of(step.from.front()).shape;
  Json result = {{"input", fields_json(input)},
                 {"target", {}},
                 {"pairs", Json::array()},
                 {"problem", {}},
                 {"risks", Json::object()}};
  const std::optional<Table> existing = find_target(*output, input, attempt.context);
  if (existing)
    result.set("target", fields_json(*existing)).set("risks", risks_by_type(input.fields, existing->fields));
  try {
    const Table target = existing ? *existing : model_for(input, {}, *output);
    result.set("pairs", pairs_of(input, target, *output));
    if (existing) bind(input, target, *output);
  } catch (const Error& error) {
    result.set("problem", error_json(error));
  }
  return result;
}

Json check_draft(Task& task) {
  const Pipeline pipeline = task.pipeline();
  Json problems = Json::array();
  const auto check = pipeline.mode == RunMode::stream ? check_stream : check_pipeline;
  for (const Error& error : check(pipeline, task.options)) {
    if (error.kind() == ErrorKind::transient) throw error;  // no fault of the pipeline's, and worth another try
    Json problem = {{"step", {}}, {"option", {}}, {"hint", ""}};
    problem.merge(error_json(error));
    const Error::Parts& parts = error.parts();
    problems.push(
        problem.set("message", Error(parts.kind, parts.message).table(parts.table).column(parts.column).what()));
  }
  return {{"problems", problems}};
}

Json write_ddl(Task& task) {
  const Pipeline pipeline = task.pipeline();
  const std::string& step = task.request["step"].text();
  const Ddl ddl = generate_ddl(pipeline, step, task.request["profile"].flag(), task.options);
  for (const std::string& notice : ddl.notices) task.options.notice(notice);
  const Json tables = references_to(ddl.tables, pipeline, step);
  return {{"sql", ddl.sql}, {"table", tables.empty() ? Json() : tables.items().front()}};
}

Json run_ddl(Task& task) {
  const Pipeline pipeline = task.pipeline();
  const std::string& step = task.request["step"].text();
  return {
      {"tables", references_to(execute_ddl(pipeline, step, task.request["sql"].text(), task.options), pipeline, step)}};
}

}  // namespace penstock::server
