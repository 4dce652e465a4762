#include "server/supervisor.h"

#include <fmt/format.h>

#include "server/error_log.h"
#include "server/run_recorder.h"
#include "server/runs.h"
#include "server/scheduler.h"

namespace penstock::server {
namespace {

constexpr std::chrono::milliseconds kTick{250};
constexpr int64_t kPruneInterval = 3600 * kSecond, kPrunedAtOnce = 500, kRestartsToReport = 3;

Json failure(const std::string& message) { return {{"kind", "failed"}, {"message", message}}; }
Json cut_off(const std::string& message) { return {{"error", failure(message)}, {"cut_off", true}}; }

// Unless an earlier run with the same text and parameters already stands for it.
void note_state(Store& store, const Json& run) {
  store.execute(
      "UPDATE run_details AS own SET holds_state = 1 WHERE run_id = ? AND NOT EXISTS ("
      "SELECT 1 FROM run_details JOIN runs ON id = run_id WHERE holds_state AND text = own.text AND pipeline_id = ? "
      "AND environment = ? AND params = ?)",
      {run["id"], run["pipeline_id"], run["environment"], run["params"]});
}

// A fault, such as a full disk, must not end the thread that would carry on once it is mended.
void survive(const std::function<void()>& work) {
  try {
    work();
  } catch (const std::exception& exception) {
    log_error(exception.what());
  }
}

}  // namespace

Supervisor::Supervisor(Platform& platform) : platform_(platform), webhooks_(platform) {
  finish_orphans("the server went down during the run");
  thread_ = std::jthread([this](const std::stop_token& stop) {
    while (!stop.stop_requested()) {
      tick();
      platform_.wait_for_wake(kTick, stop);
    }
  });
}

Supervisor::~Supervisor() {
  thread_ = {};
  for (const auto& [id, worker] : workers_) worker->child.stop();
  for (const auto& [id, worker] : workers_) {
    worker->listener.join();
    const bool was_stopped = worker->ending["cut_off"].flag();
    survive([&] { finish(id, was_stopped ? cut_off("the server was shut down during the run") : worker->ending); });
  }
}

void Supervisor::tick() {
  survive([this] { collect_ended(); });
  survive([this] { finish_orphans("the server could not start the run"); });
  survive([this] { fire_due_schedules(); });
  survive([this] { enforce_limits(); });
  survive([this] { start_queued(); });
  survive([this] { prune(); });
}

void Supervisor::finish_orphans(const std::string& reason) {
  const Json running = platform_.store.rows("SELECT id FROM runs WHERE status = 'running'");
  for (const Json& run : running.items()) {
    if (!workers_.contains(run["id"].integer())) finish(run["id"].integer(), cut_off(reason));
  }
}

void Supervisor::collect_ended() {
  for (auto next = workers_.begin(); next != workers_.end();) {
    const auto entry = next++;
    if (!entry->second->has_ended) continue;
    finish(entry->first, entry->second->ending);
    workers_.erase(entry);
  }
}

void Supervisor::fire_due_schedules() {
  Store& store = platform_.store;
  const Json due =
      store.rows("SELECT pipeline_id FROM schedules WHERE next_at <= ? ORDER BY next_at", {platform_.now()});
  for (const Json& each : due.items())
    survive([&] { store.atomically([&] { fire_schedule(platform_, each["pipeline_id"]); }); });
}

void Supervisor::enforce_limits() {
  for (const auto& [id, worker] : workers_) {
    const Json run = platform_.store.row(
        "SELECT user_id, project_id, started_at, stop, needs, "
        "iif(\"trigger\" IN ('manual', 'recovery'), NULL, time_limit_seconds) AS time_limit "
        "FROM runs JOIN run_details ON run_id = id LEFT JOIN schedules USING (pipeline_id) WHERE id = ?",
        {id});
    const int64_t limit = run["time_limit"].integer();
    if (!run["stop"].is_null()) {
      worker->child.stop();
    } else if (limit > 0 && platform_.now() - run["started_at"].integer() > limit * kSecond) {
      stop_run(platform_, id, "failed", failure(fmt::format("the run passed its time limit of {} s", limit)));
    } else {
      try {
        require_needs(platform_, account_of(run), run["needs"]);
        require_starter(platform_.store, run);
      } catch (const Refusal& lost) {
        stop_run(platform_, id, "failed", lost.error);
      }
    }
  }
}

// The oldest first, one at a time for each pipeline and environment. A stream would never give its place back, so it
// takes none. Later days wait for a retry, or it would write its own day over theirs.
void Supervisor::start_queued() {
  Store& store = platform_.store;
  while (true) {
    const Json run = store.row(
        "SELECT * FROM runs AS queued WHERE status = 'queued' AND not_before <= ? "
        "AND (mode = 'stream' OR (SELECT count(*) FROM runs WHERE status = 'running' AND mode = 'batch') "
        "  < (SELECT max_concurrent_runs FROM settings)) "
        "AND NOT EXISTS (SELECT 1 FROM runs INDEXED BY runs_by_status WHERE status = 'running' "
        "  AND pipeline_id = queued.pipeline_id AND environment = queued.environment) "
        "AND (\"trigger\" = 'retry' OR (pipeline_id, environment) NOT IN ("
        "  SELECT pipeline_id, environment FROM runs WHERE status = 'queued' AND \"trigger\" = 'retry')) "
        "ORDER BY id LIMIT 1",
        {platform_.now()});
    if (run.is_null()) return;
    const Json taken = store.value(
        "UPDATE runs SET status = 'running', started_at = ? WHERE id = ? AND status = 'queued' RETURNING id",
        {platform_.now(), run["id"]});
    try {
      if (!taken.is_null()) start(run);
    } catch (const std::exception& exception) {
      finish(run["id"].integer(), {{"error", error_json(exception)}});
    }
  }
}

void Supervisor::start(const Json& run) {
  Store& store = platform_.store;
  const int64_t id = run["id"].integer();
  const Plan plan(platform_, job_of(run, store.value("SELECT text FROM run_details WHERE run_id = ?", {id}).text()));
  require_starter(store, run);
  Json request = plan.admit(account_of(run));
  request.merge(state_of(platform_.folders, run["pipeline_id"], run["environment"].text()))
      .merge({{"operation", run["kind"]},
              {"restart", run["restart"]},
              {"repair", run["repair"]},
              {"rejects", (platform_.folders.rejects / std::to_string(id)).string()}});
  store.atomically(
      [&] {
        store.update("runs", id, {{"mode", plan.is_stream() ? "stream" : "batch"}});
        store.update("run_details", id, {{"needs", plan.needs()}, {"reads_files", plan.reads_files()}});
        if (plan.is_stream() && run["kind"] == "run") note_state(store, run);
        add_to_log(platform_, id, "info", "Started.");
        platform_.audit({.action = "run.start",
                         .subject = store.value("SELECT name FROM pipelines WHERE id = ?", {run["pipeline_id"]}).text(),
                         .detail = fmt::format("{} {} in {}, {}", run["kind"].text(), id, run["environment"].text(),
                                               run["trigger"].text()),
                         .user = run["started_by"],
                         .project_id = run["project_id"]});
      },
      Store::Sync::lazy);
  auto worker = std::make_unique<Worker>(platform_.folders, request);
  worker->listener = std::jthread([this, run, &listened = *worker] { listen(listened, run); });
  workers_.emplace(id, std::move(worker));
}

void Supervisor::listen(Worker& worker, const Json& run) {
  RunRecorder recorder(platform_, webhooks_, run);
  worker.ending = cut_off("the run's process ended without a word");
  Json unrecorded;  // the latest counts, while the store cannot take them
  for (Json message = worker.child.receive(); !message.is_null(); message = worker.child.receive()) {
    if (message.has("result") || message.has("error")) {
      worker.ending = message.set("cut_off", message["error"]["kind"] == "cancelled");
      break;
    }
    if (message.has("progress")) unrecorded = message;
    survive([&] {
      recorder.record(message);
      if (message.has("progress")) unrecorded = {};
    });
  }
  if (!unrecorded.is_null()) worker.ending.set("unrecorded", std::move(unrecorded));
  worker.has_ended = true;
  platform_.wake();
}

void Supervisor::finish(int64_t id, const Json& ending) {
  Store& store = platform_.store;
  store.atomically([&] {
    const auto read_run = [&] { return store.row("SELECT * FROM runs WHERE id = ?", {id}); };
    if (ending.has("unrecorded")) RunRecorder(platform_, webhooks_, read_run()).record(ending["unrecorded"]);
    Json run = read_run();
    // A run that got to its end has succeeded, even if it was told to stop just before.
    const bool was_told = !run["stop"].is_null() && ending.has("error");
    Json columns = {{"status", ending.has("error") ? "failed" : "succeeded"}, {"error", ending["error"]}};
    if (was_told) columns = run["stop"];
    store.update("runs", id, columns.merge({{"ended_at", platform_.now()}, {"rate", 0}}));
    store.update("run_details", id, {{"verify", ending["result"]["verify"]}});
    run.merge(columns);

    const Json& error = run["error"];
    const std::string counts = fmt::format("{} rows read, {} written and {} rejected.", run["rows_read"].integer(),
                                           run["rows_written"].integer(), run["rows_rejected"].integer());
    if (run["status"] != "failed") {
      add_to_log(platform_, id, "info", (run["status"] == "stopped" ? "Stopped: " : "Done: ") + counts);
      if (run["status"] == "succeeded") queue_followers(platform_, run);
      return;
    }
    const std::string cause =
        (error["step"].is_null() ? "" : "step " + error["step"].text() + ": ") + error["message"].text();
    add_to_log(platform_, id, "error", "Failed: " + cause);
    if (queue_another_try(platform_, run, !was_told && ending["cut_off"].flag())) {
      add_to_log(platform_, id, "info", "Another run will carry on.");
      if (run["mode"] == "stream" && run["attempt"] == kRestartsToReport)
        webhooks_.report(run, "run.failed", "the stream keeps being cut off: " + cause);
    } else {
      webhooks_.report(run, "run.failed", "the run failed: " + cause);
    }
  });
}

// A few at a time, so that requests get their turn at the store. The runs that say where a stream has slots stay.
void Supervisor::prune() {
  Store& store = platform_.store;
  const int64_t before = platform_.now() - store.value("SELECT keep_run_days FROM settings").integer() * kDay;
  if (std::abs(before - pruned_before_) < kPruneInterval) return;
  const Json pruned = store.rows(
      "DELETE FROM runs WHERE id IN (SELECT id FROM runs WHERE ended_at < ? AND id NOT IN (SELECT run_id FROM "
      "run_details WHERE holds_state) LIMIT ?) RETURNING id",
      {before, kPrunedAtOnce});
  for (const Json& run : pruned.items()) remove_all(platform_.folders.rejects / run["id"].dump());
  if (std::ssize(pruned.items()) == kPrunedAtOnce) return;
  store.execute("DELETE FROM tokens WHERE expires_at < ?", {platform_.now()});
  pruned_before_ = before;
}

}  // namespace penstock::server
