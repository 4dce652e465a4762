#include "stream/stream.h"

#include <fmt/format.h>

#include <cmath>

#include "connectors/registry.h"
#include "core/back_off.h"
#include "engine/table_feeds.h"
#include "engine/targets.h"
#include "stream/definition.h"
#include "stream/first_copy.h"
#include "stream/follower.h"

namespace penstock {
namespace {

using namespace std::chrono_literals;
using namespace stream;

constexpr size_t kSlicesInMemory = 40;
constexpr size_t kWaryWindows = 500;
constexpr std::chrono::milliseconds kLongestPause = 10s;

void drop_logs(Run& run, const Checkpoint& checkpoint) {
  const Pipeline& pipeline = run.pipeline;
  Attempt attempt(run);
  for (const penstock::Step& step : pipeline.steps) {
    if (!is_followed(pipeline, step)) continue;
    // The steps may have had other names when the stream began.
    std::set<std::string> names = {log_name(new_stream_id(pipeline), step.name)};
    for (const auto& [server, hold] : checkpoint.holds) names.insert(log_name(checkpoint.id, server));
    in_context(step.name, "", [&] {
      const auto source = open_source(*std::get<InputStep>(step.options).endpoint, attempt.context);
      for (const std::string& name : names) source->open_log(name)->drop();
    });
  }
}

void drop_receipts(Run& run, State& state, const Checkpoint& checkpoint) {
  Attempt attempt(run);
  for (const penstock::Step& step : run.pipeline.steps) {
    const std::string name = log_name(checkpoint.id, step.name);
    const auto* output = std::get_if<OutputStep>(&step.options);
    if (output == nullptr || !output->endpoint || !Receipts::are_in_use(state, name)) continue;
    in_context(step.name, "", [&] {
      const auto sink = open_output(*output, attempt.context);
      Receipts receipts(state, *sink, target_space(*sink, *output), name);
      receipts.has_window();  // ends a transaction that was left prepared
      receipts.clear_up(true);
    });
  }
}

class StreamRunner {
 public:
  StreamRunner(const Pipeline& pipeline, const RunOptions& options, Progress& progress)
      : run_(pipeline, options, progress), folder_(state_folder(pipeline, options.home)) {
    state_.emplace(folder_, run_.settings.memory);
  }

  void drop() {
    const Checkpoint checkpoint = Checkpoint::load(*state_);
    drop_logs(run_, checkpoint);
    drop_receipts(run_, *state_, checkpoint);
    // A folder that is half removed must not be taken for a state.
    const std::filesystem::path dropped = folder_.string() + ".dropped";
    remove_all(dropped);
    rename(folder_, dropped);
    state_.reset();
    remove_all(dropped);
  }

  void run() {
    if (run_.options.restart || !is_unchanged()) {
      drop();
      state_.emplace(folder_, run_.settings.memory);
    }
    for (size_t failures = 0;;) {
      const auto began = std::chrono::steady_clock::now();
      try {
        const Outcome outcome = attempt();
        if (outcome == Outcome::caught_up) return;
        take_back_window();
        trusts_inserts_ &= outcome != Outcome::keys_exist;
        if (outcome == Outcome::order_matters) conflicts_ = {.is_pending = true, .wary_windows = kWaryWindows};
      } catch (const Error& error) {
        take_back_window();
        if (std::chrono::steady_clock::now() - began > 3 * run_.settings.timeout) failures = 0;
        if (!run_.options.stop.stop_requested() && may_go_on(error, failures)) continue;
        if (run_.options.stop.stop_requested()) return stop();
        if (holds_logs_)
          run_.notice(
              "until this stream runs again or is dropped, its source keeps the log for it, which takes disk space");
        throw;
      }
    }
  }

 private:
  // A stream that has not got past its first copy simply starts over.
  bool is_unchanged() {
    const Checkpoint checkpoint = Checkpoint::load(*state_);
    const std::string now = definition_of(run_.pipeline);
    if (checkpoint.id.empty() || checkpoint.definition == now) return true;
    if (std::ranges::all_of(checkpoint.tables | std::views::values,
                            [](const TableRecord& table) { return table.phase < Phase::copied; }))
      return false;
    if (checkpoint.definition.starts_with(now.substr(0, now.find('/')))) return true;
    throw Error(ErrorKind::failed,
                fmt::format("the stream {} was started with other steps or keys, so its targets hold other rows",
                            run_.pipeline.name))
        .hint("run it with --restart to copy the rows again, or give this pipeline another name");
  }

  void take_back_window() {
    run_.rejects.rewind();
    state_->roll_back();
  }

  void stop() const {
    if (run_.options.until_caught_up) throw Error(ErrorKind::cancelled, "interrupted");
  }

  bool may_go_on(const Error& error, size_t& failures) {
    const bool is_endless = !run_.options.until_caught_up && run_.settings.retries > 0;
    if (!run_.is_worth_retrying(error) || (!is_endless && failures >= run_.settings.retries)) return false;
    const std::chrono::duration<double> pause = std::min(back_off_time(failures++), kLongestPause);
    ++run_.progress.retries;
    if (run_.progress.lag_ms >= 0) run_.progress.lag_ms += std::llround(pause.count() * 1000);
    if (run_.options.notice)
      run_.options.notice(fmt::format("{}; connecting again in {} s", error.what(), pause.count()));
    return sleep_unless_stopped(pause, run_.options.stop);
  }

  Outcome attempt() {
    run_.progress.rows_written = run_.progress.rows_committed.load();
    Attempt attempt(run_);
    Checkpoint checkpoint = Checkpoint::load(*state_);
    if (checkpoint.id.empty()) {
      const auto now = std::chrono::floor<std::chrono::microseconds>(std::chrono::system_clock::now());
      // Counting from the clock keeps the numbers rising after a restart.
      checkpoint = {.id = new_stream_id(run_.pipeline),
                    .definition = definition_of(run_.pipeline),
                    .first_change_id = now.time_since_epoch().count()};
    } else {
      run_.has_connected |= !run_.options.until_caught_up;  // its servers have answered before
    }
    const bool is_window_open = !recall_intent(*state_).chunks.empty();
    const bool is_emitting =
        std::ranges::contains(checkpoint.tables | std::views::values, Phase::emitting, &TableRecord::phase);
    const size_t slice_bytes =
        is_window_open || is_emitting ? checkpoint.slice_bytes : run_.settings.memory / kSlicesInMemory;
    Context context{.attempt = attempt,
                    .state = &*state_,
                    .slice_bytes = slice_bytes,
                    .first_change_id = checkpoint.first_change_id,
                    .trusts_inserts = trusts_inserts_};
    Network network(context, checkpoint, is_window_open);
    network.sources.has_changed |= std::exchange(checkpoint.slice_bytes, slice_bytes) != slice_bytes;
    run_.has_connected = true;
    prepare(checkpoint, network);
    copy(context, checkpoint, network);
    if (network.sources.puts_off && !is_window_open) return Outcome::tables_changed;
    run_.progress.tables_done = std::ranges::fold_left(
        network.tables, std::ssize(network.files),
        [](int64_t count, const TableDestination& destination) { return count + std::ssize(destination.targets()); });
    return follow(context, checkpoint, network, conflicts_);
  }

  // The ranges that a failed copy has finished are not read again, so their bad rows stay.
  void copy(const Context& context, Checkpoint& checkpoint, Network& network) {
    try {
      run_copies(context, checkpoint, network);
    } catch (const Error&) {
      run_.rejects.keep();
      throw;
    }
    run_.rejects.keep();
  }

  // Nothing is left on a source until all else is known to work, and the checkpoint knows of it.
  void prepare(Checkpoint& checkpoint, Network& network) {
    Sources& sources = network.sources;
    if (const std::vector<Error> problems = sources.check(); !problems.empty()) throw Error(problems.front());
    for (TableDestination& destination : network.tables)
      destination.open_receipts(log_name(checkpoint.id, destination.step));
    plan_copies(checkpoint, network);
    for (TableDestination& destination : network.tables) {
      destination.create([&](const Target& target) { return network.taps_of(target).front()->added_fields; });
    }
    if (sources.has_changed) {
      for (const Server& server : sources.servers) checkpoint.holds.try_emplace(server.name);
      checkpoint.save(*state_);
      state_->commit();
    }
    for (Server& server : sources.servers) {
      in_context(server.name, "", [&] {
        LogMark mark = server.log->prepare(server.tables);
        holds_logs_ |= server.keeps_log;
        if (const auto saved = load_mark(*state_, server.name)) {
          mark = *saved;
        } else if (!server.start.empty()) {
          server.log->start(server.tables, mark = {.position = server.start});  // throws if it is wrong
        }
        mark.context = server.log->extend(mark.context);
        save_mark(*state_, server.name, mark);
        state_->commit();
      });
    }
  }

  Run run_;
  std::filesystem::path folder_;
  std::optional<State> state_;
  Conflicts conflicts_;
  bool trusts_inserts_ = true;
  bool holds_logs_ = false;
};

// The batch pipeline that gives the same rows.
Pipeline as_batch(const Pipeline& pipeline, const Network& network) {
  Pipeline batch = pipeline;
  std::erase_if(batch.steps, [](const penstock::Step& step) {
    const auto* output = std::get_if<OutputStep>(&step.options);
    return output != nullptr && output->changes == Changes::append;
  });
  for (penstock::Step& step : batch.steps) {
    const auto destination = std::ranges::find(network.tables, step.name, &TableDestination::step);
    auto* output = std::get_if<OutputStep>(&step.options);
    if (output != nullptr && output->table) output->key = destination->targets().front()->plan().key;
  }
  return batch;
}

}  // namespace

void run_stream(const Pipeline& pipeline, const RunOptions& options, Progress& progress) {
  StreamRunner(pipeline, options, progress).run();
}

void drop_stream(const Pipeline& pipeline, const RunOptions& options) {
  Progress progress;
  StreamRunner(pipeline, options, progress).drop();
}

std::vector<Error> check_stream(const Pipeline& pipeline, const RunOptions& options) {
  std::vector<Error> problems;
  std::optional<Pipeline> batch;
  const auto noting = [&](const std::function<void()>& work) {
    try {
      work();
    } catch (const Error& error) {
      problems.push_back(error);
    }
  };
  Progress progress;
  Run run(pipeline, options, progress);
  Attempt attempt(run);
  const Context context{.attempt = attempt};
  noting([&] {
    Checkpoint checkpoint{.id = new_stream_id(pipeline)};
    problems = Sources(context, checkpoint, false).check();
    checkpoint.tables.clear();
    Network network(context, checkpoint, false);
    for (TableDestination& destination : network.tables) noting([&] { destination.check_privileges(); });
    batch = as_batch(pipeline, network);
  });
  return problems.empty() ? check_pipeline(*batch, options) : problems;
}

}  // namespace penstock
