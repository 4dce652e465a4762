// The operations that use a pipeline's state, and report their progress.
#include <thread>

#include "core/durable_file.h"
#include "core/sleep.h"
#include "server/file_lock.h"
#include "server/worker/task.h"
#include "stream/stream.h"

namespace penstock::server {
namespace {

using namespace std::chrono_literals;

// The worker of a server that was killed may still be stopping.
class StateLock : FileLock {
 public:
  explicit StateLock(const Task& task) : FileLock(lock_file(task.options.home), Mode::exclusive, 45s) {
    if (!is_held()) throw Error(ErrorKind::failed, "another process is using the pipeline's checkpoints");
  }

 private:
  static std::filesystem::path lock_file(const std::filesystem::path& home) {
    make_private_folder(home);
    return home / "lock";
  }
};

// Sends the counts twice a second, and once more when it ends.
class Reporter {
 public:
  Reporter(Task& task, const Pipeline& pipeline)
      : task_(task), pipeline_(pipeline), thread_([this](const std::stop_token& stop) {
          while (sleep_unless_stopped(500ms, stop)) report(false);
          report(true);
        }) {}

  Progress progress;

 private:
  void report(bool is_last) {
    Json steps = Json::object();
    for (const auto& [step, rows] : progress.steps.all()) steps.append(step, rows);
    for (const Step& step : pipeline_.steps) {
      if (std::holds_alternative<OutputStep>(step.options) && !steps.has(step.name))
        steps.append(step.name, steps[step.from.front()].integer());
    }
    const int64_t elapsed = (std::chrono::steady_clock::now() - start_) / 1ms;
    task_.send("progress", {{"elapsed", elapsed},
                            {"is_last", is_last},
                            {"rows_read", progress.rows_read.load()},
                            {"rows_written", progress.rows_written.load()},
                            {"rows_rejected", progress.rows_rejected.load()},
                            {"bytes_read", progress.bytes_read.load()},
                            {"rows_expected", progress.rows_expected.load()},
                            {"lag_ms", lag_at(elapsed)},
                            {"steps", steps}});
  }

  // A stream measures its lag as it commits, so one that is stuck measures none: it falls behind as time passes.
  Json lag_at(int64_t elapsed) {
    if (const int64_t measured = progress.lag_ms.exchange(-1); measured >= 0) {
      current_until_ = elapsed - measured;
      return measured;
    }
    if (!current_until_ && pipeline_.mode == RunMode::stream && progress.retries > 0) current_until_ = elapsed;
    return current_until_ ? Json(elapsed - *current_until_) : Json();
  }

  Task& task_;
  const Pipeline& pipeline_;
  std::optional<int64_t> current_until_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  std::jthread thread_;
};

Json comparison_json(const Comparison& table) {
  constexpr const char* kKinds[] = {"missing", "extra", "changed", "unwritable"};
  Json listed = Json::array();
  for (const auto& [kind, key, detail] : table.listed)
    listed.push({{"kind", kKinds[static_cast<size_t>(kind)]}, {"key", key}, {"detail", detail}});
  return {{"step", table.step},
          {"table", table.table},
          {"matches", table.matches()},
          {"rows_expected", table.rows_expected},
          {"rows_found", table.rows_found},
          {"missing", table.missing},
          {"extra", table.extra},
          {"changed", table.changed},
          {"repaired", table.repaired},
          {"unwritable", table.unwritable},
          {"listed", listed}};
}

}  // namespace

Json run_to_end(Task& task) {
  const StateLock lock(task);
  const Pipeline pipeline = task.pipeline();
  Reporter reporter(task, pipeline);
  if (pipeline.mode == RunMode::stream) {
    run_stream(pipeline, task.options, reporter.progress);
    throw Error(ErrorKind::cancelled, "the stream's process was told to stop");
  }
  run_pipeline(pipeline, task.options, reporter.progress);
  return Json::object();
}

Json verify_targets(Task& task) {
  const StateLock lock(task);
  const Pipeline pipeline = task.pipeline();
  Reporter reporter(task, pipeline);
  Json tables = Json::array();
  const VerifyOptions wanted = {.repair = task.request["repair"].flag()};
  for (const Comparison& table : verify_pipeline(pipeline, wanted, task.options, reporter.progress))
    tables.push(comparison_json(table));
  return {{"verify", tables}};
}

Json forget_stream(Task& task) {
  const StateLock lock(task);
  drop_stream(task.pipeline(), task.options);
  return Json::object();
}

}  // namespace penstock::server
