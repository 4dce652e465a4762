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

bool is_incremental(const Step& step) {
  const auto* input = std::get_if<InputStep>(&step.options);
  return input != nullptr && input->incremental;
}

// What one step would make of the new rows of an input, if it had no others.
class PartialView {
 public:
  PartialView(const Pipeline& pipeline, const Step& input, const Step& step)
      : pipeline_(pipeline), input_(input), step_(step) {}

  [[nodiscard]] bool cuts(const Mixing::Group& group) const {
    return reaches(input_, group.inputs) &&
           std::ranges::none_of(group.by, [this](const std::string& name) { return is_field(name); });
  }

  // Whether a match would be missed, or a row taken for one without a match.
  [[nodiscard]] bool cuts(const Mixing::Match& match) const {
    const bool is_left = reaches(input_, match.sides[0]), is_right = reaches(input_, match.sides[1]);
    if (is_left == is_right) {
      const auto stays_within = [this](const auto& pair) { return is_field(pair.first) && is_field(pair.second); };
      return is_left && std::ranges::none_of(match.equal_fields, stays_within);
    }
    return match.may_be_missing[is_left ? 0 : 1] || std::ranges::any_of(pipeline_.steps, [&](const Step& other) {
             return is_incremental(other) && reaches(other, match.sides[is_left ? 1 : 0]);
           });
  }

 private:
  [[nodiscard]] bool is_field(const std::string& name) const {
    const auto& incremental = std::get<InputStep>(input_.options).incremental;
    return incremental && equals_ignoring_case(incremental->field, name);
  }
  [[nodiscard]] bool reaches(const Step& origin, const Mixing::Inputs& places) const {
    return std::ranges::any_of(
        places, [&](size_t place) { return descends_from(pipeline_, pipeline_.step(step_.from.at(place)), origin); });
  }

  const Pipeline& pipeline_;
  const Step &input_, &step_;
};

// Refuses a step between the two whose result for the new rows alone would be written as if it were that for all.
void refuse_partial_results(const Pipeline& pipeline, const Graph& graph, const Step& input, const Step& output,
                            bool upserts) {
  for (const auto& [name, mixing] : graph.mixings()) {
    const Step& step = pipeline.step(name);
    if (!descends_from(pipeline, output, step)) continue;
    const auto is_cut = [view = PartialView(pipeline, input, step)](const auto& mix) { return view.cuts(mix); };
    if (upserts && std::ranges::any_of(mixing.groups, is_cut)) {
      throw Error(ErrorKind::invalid, "step " + name + " would overwrite its groups with those of the new rows alone")
          .hint(
              "group by the incremental field too, let a deduplicate step keep the row with its greatest value, "
              "remove `incremental`, or use mode: stream");
    }
    if (std::ranges::any_of(mixing.matches, is_cut)) {
      throw Error(ErrorKind::invalid, "step " + name + " would not find the matches that earlier runs have read")
          .hint("keep `incremental` only on one side, whose rows the join keeps; or use mode: stream");
    }
  }
}

// A target that was dropped or emptied needs every row again.
bool starts_empty(Output& output) {
  const bool keeps_rows = output.options().mode == WriteMode::upsert && output.options().before.empty();
  return !output.sink().traits().always_new && std::ranges::any_of(output.loads(), [&](const Load& load) {
    return !load.target() || (keeps_rows && output.sink().contains(load.name(), {}, {}) == false);
  });
}

}  // namespace

Increments::Increments(Run& run, Graph& graph, std::deque<Output>& outputs) : run_(run), graph_(graph) {
  for (const Step& step : run.pipeline.steps) {
    if (!is_incremental(step)) continue;
    std::vector<Output*> fed;
    for (Output& output : outputs) {
      if (descends_from(run.pipeline, output.step(), step)) fed.push_back(&output);
    }
    if (!fed.empty()) in_context(step.name, "", [&] { add(graph.input(step), std::move(fed)); });
  }
  for (Output& output : outputs) {
    output.on_all_read([this, &output] {
      for (Entry& entry : entries_) {
        if (entry.all_upsert || entry.outputs.front() != &output) continue;
        // A file that is there already proves nothing, unless this run made it.
        const std::filesystem::path file = output.options().file.path;
        const bool is_proof = !file.empty() && (!exists(file) || output.has_committed());
        entry.increment.stage(is_proof ? absolute(file) : "");
      }
    });
  }
}

void Increments::add(Input& input, std::vector<Output*> fed) {
  const Run& run = run_;
  const bool all_upsert =
      std::ranges::all_of(fed, [](const Output* output) { return output->options().mode == WriteMode::upsert; });
  Names identity = {input.step, input.options().incremental->field};
  for (Output* output : fed) {
    const OutputStep& options = output->options();
    refuse_partial_results(run.pipeline, graph_, run.pipeline.step(input.step), output->step(), all_upsert);
    if (options.mode == WriteMode::replace && options.endpoint) {
      throw Error(ErrorKind::invalid,
                  "step " + output->step().name + " would replace all its rows with the new ones alone")
          .hint("use mode upsert");
    }
    if (!options.endpoint && !run.options.restart && !output->has_committed() &&
        std::filesystem::exists(options.file.path)) {
      throw Error(ErrorKind::failed, options.file.path + " exists, and the new rows alone would take its place")
          .hint("give each run a path of its own, such as orders_$[yyyymmddHHmiss].csv");
    }
    if (!all_upsert && (fed.size() > 1 || output->loads().size() > 1)) {
      throw Error(ErrorKind::invalid, "an incremental input can feed several tables only if all are upserts");
    }
    identity.push_back(job_id(run.pipeline, output->step()) + (options.endpoint ? options.endpoint->display() : ""));
    if (!all_upsert) continue;  // reading every row again would double them
    identity.push_back(keys_digest(run.pipeline));
    for (const FieldSpec& field : options.fields) identity.push_back(field.name);
    for (const auto& [to, from] : options.mapping.pairs) identity.append_range(Names{to, from});
    identity.push_back(std::to_string(std::to_underlying(options.mapping.by)));
    for (const FieldSpec& field : input.options().fields) identity.push_back(field.name);
  }
  const bool is_first_run =
      run.options.restart || std::ranges::any_of(fed, [](Output* output) { return starts_empty(*output); });
  const std::filesystem::path file = run.options.home / "checkpoints" / (identify(run.pipeline, identity) + ".json");
  Entry& entry = entries_.emplace_back(*input.options().incremental, file, run.id, std::move(fed), all_upsert);
  if (!is_first_run) entry.increment.load();
  input.narrow_to(entry.increment);
}

void Increments::begin() {
  for (Entry& entry : entries_) entry.increment.begin();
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
