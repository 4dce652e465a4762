#include "stream/network.h"

#include "core/strings.h"
#include "engine/table_feeds.h"

namespace penstock::stream {
namespace {

Error lacks_old_rows() {
  return Error(ErrorKind::failed,
               "the stream now needs old rows that it has not kept, as a key or a replica identity has changed")
      .hint("run it with --restart");
}

}  // namespace

Network::Network(const Context& context, Checkpoint& checkpoint, bool is_window_open)
    : sources(context, checkpoint, is_window_open), flows(context, sources), context_(context) {
  std::set<std::pair<std::string, TableName>> written;
  for (const penstock::Step& step : context.attempt.run.pipeline.steps) {
    if (std::holds_alternative<OutputStep>(step.options)) in_context(step.name, "", [&] { add_output(step); });
  }
  for (const TableDestination& destination : tables) {
    for (const Target* target : destination.targets()) {
      const Endpoint& endpoint = *destination.options().endpoint;
      if (written.emplace(endpoint.display() + endpoint.option("partition"), target->name).second) continue;
      throw Error(ErrorKind::invalid, "two outputs write this table, and would wait for each other")
          .step(destination.step)
          .table(target->name.display())
          .hint("bring their rows together in a union step");
    }
  }
  needs_times |= flows.needs_order;
  choose_mirrors(checkpoint);
}

void Network::add_history(Flow& flow, const std::string& step) {
  needs_times = needs_mirrors_ = true;
  flow.keep_mirrors();
  flows.append(flow, make_history(context_, flow.shape, step));
  flow.shape = history_shape(flow.shape);
  flow.identity = Identity::of_table(flow.shape);
}

void Network::add_output(const penstock::Step& step) {
  const auto& options = std::get<OutputStep>(step.options);
  const bool is_whole = options.table || !options.endpoint;
  std::vector<Flow> inputs = is_whole ? std::vector{flows.whole(step.from.front())} : flows.by_table(step.from.front());
  for (Flow& flow : inputs) {
    if (options.changes == Changes::append)
      add_history(flow, step.name + (is_whole ? "" : "/" + flow.shape.name.display()));
  }
  if (!options.endpoint) {
    inputs.front().exit->connect(files.emplace_back(context_, step, inputs.front().shape));
    file_taps_.append_range(inputs.front().taps);
    return;
  }
  TableDestination& destination = tables.emplace_back(context_, step);
  std::vector<Target*> targets;
  for (const Flow& flow : inputs) targets.push_back(&destination.add_target({step.name, flow.shape, flow.identity}));
  destination.describe();
  for (auto [flow, target] : std::views::zip(inputs, targets)) {
    if (const std::optional<Table> converted = target->take_key_types()) {
      flows.apply(flow, step.name, make_conversion(flow.shape, *converted, first_columns(flow.shape.fields.size())));
      flow.identity.may_clash = true;
    }
    if (flow.identity.may_clash) {
      flows.row_names += step.name + " " + join(target->plan().key) + ";";
      flow.keep_mirrors();
      const Guarded guarded{.target = target->name.display(),
                            .key = target->key_columns(),
                            .has_one_table = flow.taps.size() == 1,
                            .has_all_rows = std::ranges::all_of(flow.taps, &Tap::starts_with_snapshot)};
      guards_.push_back(&flows.append(flow, make_clash_guard(context_, target->input, guarded)));
      needs_mirrors_ = true;
    }
    flow.exit->connect(*target);
    taps_[target] = flow.taps;
    for (const Tap* tap : flow.taps) {
      if (tap->record.has_old_rows || !target->needs_old_rows()) continue;
      needs_mirrors_ = true;
      if (tap->starts_with_snapshot()) continue;
      throw Error(ErrorKind::invalid, "the target's key needs old values that the source's log leaves out")
          .table(tap->shape.name.display())
          .hint("give the table REPLICA IDENTITY FULL, or remove `start`");
    }
  }
}

void Network::choose_mirrors(Checkpoint& checkpoint) {
  const bool is_first_start = std::ranges::all_of(sources.taps, &Tap::is_new);
  if ((needs_mirrors_ || flows.keeps_rows) && !checkpoint.is_mirrored) {
    if (!is_first_start) throw lacks_old_rows();
    checkpoint.is_mirrored = true;
  }
  if (!is_first_start && checkpoint.row_names != flows.row_names) {
    throw Error(ErrorKind::failed,
                "the rows are now told apart by other fields than those that the stream keeps them by")
        .hint("run it with --restart");
  }
  checkpoint.row_names = flows.row_names;
  for (Tap& tap : sources.taps) {
    tap.is_mirrored = checkpoint.is_mirrored && tap.starts_with_snapshot();
    // A log may leave generated values out of an old row.
    const bool may_shed = tap.is_mirrored && !tap.needs_mirror && tap.record.has_old_rows &&
                          std::ranges::none_of(tap.scan().fields, &Field::generated);
    if (tap.is_new) tap.record.sheds_mirror = may_shed;
    if (tap.record.sheds_mirror && !may_shed) throw lacks_old_rows().table(tap.shape.name.display());
  }
}

std::vector<Tap*> Network::taps_in_order() const {
  std::vector<Tap*> all;
  for (const TableDestination& destination : tables) {
    for (const Target* target : destination.targets()) all.append_range(taps_of(*target));
  }
  all.append_range(file_taps_);
  // One that reaches no output still has to leave its phase.
  for (const Server& server : sources.servers) all.append_range(server.taps | std::views::join);
  return all;
}

bool Network::has_constraints() const { return std::ranges::any_of(tables, &TableDestination::has_constraints); }

void Network::rest(bool is_final) {
  for (TableDestination& destination : tables) destination.rest(is_final);
  for (ClashGuard* guard : guards_) guard->check(is_final);
}

void Network::commit() {
  for (TableDestination& destination : tables) destination.end_window();
  Run& run = context_.attempt.run;
  run.rejects.settle();
  for (TableDestination& destination : tables) destination.commit();
  for (FileDestination& destination : files) destination.commit();
  run.progress.rows_committed = run.progress.rows_written.load();
}

}  // namespace penstock::stream
