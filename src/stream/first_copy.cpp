#include "stream/first_copy.h"

#include <fmt/format.h>

#include "core/strings.h"
#include "engine/records.h"
#include "sql/dialect.h"

namespace penstock::stream {
namespace {

bool is_unfinished(const Tap& tap) { return tap.record.phase <= Phase::copied; }

void save(const Context& context, const Checkpoint& checkpoint) {
  checkpoint.save(*context.state);
  context.state->commit();
}

// How the output takes the rows of new tables. Only an insert resumes by ranges, so it is used where it does the same.
WriteMode plan_output(Checkpoint& checkpoint, const Network& network, const TableDestination& destination) {
  const OutputStep& options = destination.options();
  const Sink::Traits traits = destination.sink().traits();
  bool are_empty = traits.transactions;
  for (const Target* target : destination.targets()) {
    const std::vector<Tap*>& taps = network.taps_of(*target);
    const auto is_copied = [](const Tap* tap) { return tap->is_new && tap->starts_with_snapshot(); };
    if (std::ranges::none_of(taps, is_copied)) continue;
    if (!std::ranges::all_of(taps, &Tap::is_new)) return WriteMode::upsert;
    const bool has_rows = target->exists && destination.sink().contains(target->name, {}, {}) != false;
    are_empty &= !has_rows;
    if (!has_rows || !checkpoint.is_mirrored || options.mode == WriteMode::upsert || options.changes == Changes::append)
      continue;
    if (options.mode == WriteMode::insert || !traits.transactions) {
      throw Error(ErrorKind::failed, "the table already has rows, which this stream would overwrite")
          .step(destination.step)
          .table(target->name.display())
          .hint(traits.transactions ? "use mode upsert to keep those of other keys, or replace"
                                    : "use mode upsert, or a new table");
    }
    checkpoint.to_clear.insert(destination.step + "/" + target->name.display());
  }
  return are_empty ? WriteMode::insert : options.mode;
}

// Tables of one input that a single batch run copies.
class DirectCopy {
 public:
  DirectCopy(const Context& context, Checkpoint& checkpoint, std::vector<Tap*> taps)
      : context_(context),
        run_(context.attempt.run),
        checkpoint_(checkpoint),
        taps_(std::move(taps)),
        record_(taps_.front()->record) {
    for (const penstock::Step* step : steps_from(run_.pipeline, taps_.front()->input.step)) {
      auto& options = pipeline_.steps.emplace_back(*step).options;
      if (auto* output = std::get_if<OutputStep>(&options)) output->mode = record_.modes.at(step->name);
      if (auto* input = std::get_if<InputStep>(&options)) {
        input->filter = record_.filter;
        for (const Tap* tap : taps_) input->only.push_back(tap->scan().table.name);
      }
    }
  }

  void run() {
    RunOptions options = run_.options;
    options.restart = false;
    options.notice = [this](const std::string& text) { run_.notice(text); };
    options.on_complete = [this] { enter(Phase::copied); };
    // A journal may be left from before a restart, or from a crash just after the copy.
    if (record_.phase != Phase::copying) forget_run(pipeline_, options);
    if (record_.phase == Phase::copied) return;
    enter(Phase::copying);
    Progress& progress = run_.progress;
    const std::array counters = {&progress.rows_read, &progress.rows_written, &progress.rows_committed,
                                 &progress.tables_created};
    std::vector<int64_t> earlier;
    for (const auto* counter : counters) earlier.push_back(*counter);
    run_pipeline(pipeline_, options, progress);
    for (const auto [counter, count] : std::views::zip(counters, earlier)) *counter += count;
    progress.rows_expected = 0;
  }

 private:
  void enter(Phase phase) {
    for (Tap* tap : taps_) tap->record.phase = phase;
    save(context_, checkpoint_);
  }

  const Context& context_;
  Run& run_;
  Checkpoint& checkpoint_;
  std::vector<Tap*> taps_;
  const TableRecord& record_;
  Pipeline pipeline_{.name = run_.pipeline.name, .settings = run_.pipeline.settings};
};

// Each range is read as of its own moment, which the log puts right, so nothing is locked.
void fill_mirrors(const Context& context, const std::vector<Tap*>& taps) {
  State& state = *context.state;
  Input& followed = taps.front()->input;
  InputStep options{.endpoint = followed.options().endpoint,
                    .batch_rows = followed.batch_rows,
                    .consistency = Consistency::per_split};
  if (followed.can_resume()) options.split_key = followed.options().split_key;
  for (const Tap* tap : taps) options.only.push_back(tap->scan().table.name);
  Input input(context.attempt, followed.step, options);
  const size_t lanes = lanes_for(context.attempt.run.settings, taps.front()->shape);

  const auto key_of = [&](size_t piece) {
    return key_prefix("ranges " + Tap::name_of(input.step, input.pieces[piece]));
  };
  std::deque<Feed> feeds;
  std::vector<Part> parts;
  for (size_t piece = 0; piece < taps.size(); ++piece) {
    input.pieces[piece].scan.fields = taps[piece]->scan().fields;
    const Branch& branch = feeds.emplace_back(input.feed({piece})).branches.front();
    if (!state.get(key_of(piece))) state.put(key_of(piece), encode_splits(input.plan(piece, lanes, true)));
    for (auto [number, split] : std::views::enumerate(decode_splits(std::string(*state.get(key_of(piece)))))) {
      if (!state.get(key_of(piece) + std::to_string(number)))
        parts.push_back({&branch, piece, std::move(split), static_cast<size_t>(number)});
    }
  }
  state.commit();
  input.readers(std::clamp<size_t>(parts.size(), 1, lanes), "");
  const Pump pump{
      .max_readers = lanes,
      .consume = [&](size_t /*lane*/, const Part& part, Batch& batch) { taps[part.piece]->fill_mirror(batch); },
      .part_ended =
          [&](size_t /*lane*/, const Part& part, int64_t /*rows*/) {
            const State::Entry done{.key = key_of(part.piece) + std::to_string(part.number)};
            state.write_through({&done, 1}, true);
          }};
  pump.run(context.attempt, parts);
  context.attempt.run.progress.steps.clear();  // they count when they leave the mirror
}

}  // namespace

void plan_copies(Checkpoint& checkpoint, Network& network) {
  std::map<std::string, WriteMode> modes, upserts;
  for (const TableDestination& destination : network.tables) {
    modes[destination.step] = plan_output(checkpoint, network, destination);
    upserts[destination.step] = WriteMode::upsert;
  }
  for (Tap& tap : network.sources.taps) {
    TableRecord& record = tap.record;
    if (!tap.starts_with_snapshot()) {
      record.phase = Phase::live;
    } else if (tap.is_new) {
      record.modes = modes;
    } else if (!tap.added_fields.empty()) {
      // The log says nothing of the rows that got a new column's default.
      const Syntax syntax = syntax_of(*find_dialect(tap.input.options().endpoint->system));
      record.filter = join_each(tap.added_fields, " OR ",
                                [&](const std::string& name) { return syntax.name(name) + " IS NOT NULL"; });
      record.modes = upserts;
      record.phase = Phase::fresh;
    }
  }
}

void run_copies(const Context& context, Checkpoint& checkpoint, Network& network) {
  std::vector<Tap*> waiting;
  for (Tap& tap : network.sources.taps) {
    if (is_unfinished(tap)) waiting.push_back(&tap);
  }
  if (waiting.empty()) return;
  const std::vector<Tap*> all = waiting;
  while (!waiting.empty()) {
    const Tap& first = *waiting.front();
    const auto others = std::ranges::stable_partition(waiting, [&](const Tap* tap) {
      const TableRecord &a = first.record, &b = tap->record;
      return &tap->input == &first.input && a.phase == b.phase && a.filter == b.filter && a.modes == b.modes;
    });
    std::vector<Tap*> group(waiting.begin(), others.begin());
    waiting.erase(waiting.begin(), others.begin());
    if (checkpoint.is_mirrored) {
      in_context(first.input.step, "", [&] { fill_mirrors(context, group); });
    } else {
      DirectCopy(context, checkpoint, std::move(group)).run();
    }
  }
  for (Tap* tap : all) {
    tap->record.phase = checkpoint.is_mirrored ? Phase::catching_up : Phase::live;
    tap->record.filter.clear();
    tap->record.modes.clear();
  }
  for (Server& server : network.sources.servers)
    checkpoint.holds[server.name] = in_context(server.name, "", [&] { return server.log->end_position(); });
  save(context, checkpoint);
}

}  // namespace penstock::stream
