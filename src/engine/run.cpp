#include <fmt/format.h>
#include <algorithm>

#include "core/back_off.h"
#include "engine/engine.h"
#include "engine/increments.h"
#include "engine/output.h"
#include "engine/targets.h"

namespace penstock {
namespace {

using namespace std::chrono_literals;

// A retry is a rerun that remembers a little more: it connects afresh, reads the journals and does what is left.
class Runner {
 public:
  Runner(const Pipeline& pipeline, const RunOptions& options, Progress& progress) : run_(pipeline, options, progress) {
    for (const Step& step : pipeline.steps) {
      if (std::holds_alternative<OutputStep>(step.options)) states_.try_emplace(&step);
    }
  }

  void run() {
    for (size_t failures = 0;; ++failures) {
      try {
        complete_ ? retire_ledgers() : attempt();
        for (const auto& [step, state] : states_) Output::remove_journal_file(state);
        return;
      } catch (const Error& error) {
        if (failures < run_.settings.retries && run_.is_worth_retrying(error) && back_off(error, failures)) continue;
        clear_up();
        if (run_.options.stop.stop_requested()) throw Error(ErrorKind::cancelled, "interrupted");
        throw;
      }
    }
  }

 private:
  void attempt() {
    if (!is_loaded_) reset_progress();
    Attempt attempt(run_);
    std::deque<Output> outputs;
    {
      Graph graph(attempt);
      for (auto& [step, state] : states_)
        in_context(step->name, "", [&] { outputs.emplace_back(attempt, graph, *step, state); });
      run_.has_connected = true;
      if (!is_loaded_) load(graph, outputs);
    }  // The sources close here, so that they hold no lock that the SQL after a load would wait for.
    each_output(outputs, &Output::run_after);
    complete_ = true;
    if (run_.options.on_complete) run_.options.on_complete();
    each_output(outputs, &Output::finish);
  }

  static void each_output(std::deque<Output>& outputs, void (Output::*work)()) {
    for (Output& output : outputs) in_context(output.step().name, "", [&] { (output.*work)(); });
  }

  void load(Graph& graph, std::deque<Output>& outputs) {
    if (run_.options.cluster != nullptr) run_.options.cluster->check(run_, graph);
    Increments increments(run_, graph, outputs);
    run_.progress.rows_expected = graph.expected_rows();
    increments.begin();
    each_output(outputs, &Output::run);
    increments.advance();
    is_loaded_ = true;  // with the marks moved, another try would find other rows
  }

  void reset_progress() {
    Progress& progress = run_.progress;
    progress.rows_read = progress.rows_written = progress.rows_committed = progress.tables_done =
        progress.tables_created = 0;
    progress.steps.clear();
  }

  bool back_off(const Error& error, size_t failures) {
    const std::stop_token& stop = run_.options.stop;
    if (stop.stop_requested()) return false;
    const std::chrono::duration<double> pause = back_off_time(failures);
    run_.one_writer |= error.kind() == ErrorKind::contention;
    ++run_.progress.retries;
    run_.notice(fmt::format("{}; retrying in {} s ({} of {})", error.what(), pause.count(), failures + 1,
                            run_.settings.retries));
    return sleep_unless_stopped(pause, stop);
  }

  void with_fresh_sink(Attempt& attempt, const Step& step, const std::function<void(Sink&)>& work) {
    const auto sink = open_output(std::get<OutputStep>(step.options), attempt.context);
    attempt.evict_earlier_attempts(*sink);
    work(*sink);
  }

  void retire_ledgers() {
    Attempt attempt(run_);
    for (const auto& [step, state] : states_)
      with_fresh_sink(attempt, *step, [&](Sink& sink) { Output::retire_ledger(sink, state); });
  }

  // Brief, and done after Ctrl-C too. Whatever it leaves, the next run removes.
  void clear_up() {
    Attempt attempt(run_, std::min<std::chrono::milliseconds>(run_.settings.timeout, 3s), {});
    for (const auto& [step, state] : states_) {
      if (!state.started) continue;
      try {
        with_fresh_sink(attempt, *step, [&](Sink& sink) { Output::clear_up(sink, state); });
      } catch (const Error& error) {
        run_.notice(fmt::format("could not clear up after step {}, which the next run will do: {}", step->name,
                                error.parts().message));
      }
    }
  }

  Run run_;
  std::map<const Step*, OutputState> states_;  // in the order of the pipeline
  bool is_loaded_ = false, complete_ = false;
};

}  // namespace

void run_pipeline(const Pipeline& pipeline, const RunOptions& options, Progress& progress) {
  Runner(pipeline, options, progress).run();
}

void forget_run(const Pipeline& pipeline, const RunOptions& options) {
  Progress progress;
  Run run(pipeline, options, progress);
  Attempt attempt(run);
  Graph graph(attempt);
  for (const Step& step : pipeline.steps) {
    OutputState state;
    if (std::holds_alternative<OutputStep>(step.options))
      in_context(step.name, "", [&] { Output(attempt, graph, step, state).forget(); });
  }
}

}  // namespace penstock
