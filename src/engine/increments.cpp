#include "engine/increments.h"

#include <algorithm>

#include "core/strings.h"
#include "engine/job.h"

namespace penstock {
namespace {

bool descends_from(const Pipeline& pipeline, const Step& step, const Step& ancestor) {
  return &step == &ancestor || std::ranges::any_of(step.from, [&](const std::string& name) {
    return descends_from(pipeline, pipeline.step(name), ancestor);
  });
}

// A target that was dropped or emptied needs every row again.
bool starts_empty(Output& output) {
  const bool keeps_rows = output.options().mode == WriteMode::upsert && output.options().before.empty();
  return !output.sink().traits().always_new && std::ranges::any_of(output.loads(), [&](const Load& load) {
    return !load.target() || (keeps_rows && output.sink().contains(load.name(), {}, {}) == false);
  });
}

}  // namespace

Increments::Increments(Run& run, Graph& graph, std::deque<Output>& outputs) {
  for (const Step& step : run.pipeline.steps) {
    const auto* options = std::get_if<InputStep>(&step.options);
    if (options == nullptr || !options->incremental) continue;
    std::vector<Output*> fed;
    for (Output& output : outputs) {
      if (descends_from(run.pipeline, output.step(), step)) fed.push_back(&output);
    }
    if (!fed.empty()) in_context(step.name, "", [&] { add(run, graph.input(step), std::move(fed)); });
  }
  for (Output& output : outputs) {
    output.on_all_read([this, &output] {
      for (Entry& entry : entries_) {
        if (!entry.all_upsert && entry.outputs.front() == &output) entry.increment.stage();
      }
    });
  }
}

void Increments::add(Run& run, Input& input, std::vector<Output*> fed) {
  const bool all_upsert =
      std::ranges::all_of(fed, [](const Output* output) { return output->options().mode == WriteMode::upsert; });
  Names identity = {input.step, input.options().incremental->field};
  for (Output* output : fed) {
    const OutputStep& options = output->options();
    if (options.mode == WriteMode::replace && options.endpoint) {
      throw Error(ErrorKind::invalid,
                  "step " + output->step().name + " would replace all its rows with the new ones alone")
          .hint("use mode upsert");
    }
    if (!options.endpoint && !run.options.restart && std::filesystem::exists(options.file.path)) {
      throw Error(ErrorKind::failed, options.file.path + " exists, and the new rows alone would take its place")
          .hint("give each run a path of its own, such as orders_$[yyyymmddHHmiss].csv");
    }
    if (!all_upsert && (fed.size() > 1 || output->loads().size() > 1)) {
      throw Error(ErrorKind::invalid, "an incremental input can feed several tables only if all are upserts");
    }
    identity.push_back(job_id(run.pipeline, output->step()) + (options.endpoint ? options.endpoint->display() : ""));
  }
  const bool is_first_run =
      run.options.restart || std::ranges::any_of(fed, [](Output* output) { return starts_empty(*output); });
  const std::filesystem::path file = run.options.home / "checkpoints" / (digest(join(identity, "\n")) + ".json");
  Entry& entry = entries_.emplace_back(*input.options().incremental, file, std::move(fed), all_upsert);
  entry.is_first_run = is_first_run;
  if (!is_first_run) entry.increment.load();
  input.narrow_to(entry.increment);
}

void Increments::begin() {
  for (Entry& entry : entries_) {
    if (entry.is_first_run) entry.increment.forget();
  }
}

void Increments::advance() {
  for (Entry& entry : entries_) {
    // An upsert that an earlier try finished has not seen the rows that this one has.
    const bool is_behind = std::ranges::any_of(
        entry.outputs, [](Output* output) { return std::ranges::any_of(output->loads(), &Load::was_done_earlier); });
    if (entry.all_upsert && is_behind) continue;
    if (entry.all_upsert) entry.increment.stage();
    entry.increment.advance();
  }
}

}  // namespace penstock
