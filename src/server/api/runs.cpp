#include "server/api/runs.h"

#include <algorithm>
#include <fstream>

#include "server/api/access.h"
#include "server/api/pipelines.h"
#include "server/child.h"
#include "server/cron.h"
#include "server/drafts.h"
#include "server/runs.h"

namespace penstock::server {
namespace {

const std::string kRuns =
    "id, pipeline_id, (SELECT name FROM pipelines WHERE id = pipeline_id) AS pipeline, project_id, mode, environment, "
    "kind, version, \"trigger\", started_by, params, bizdate, attempt, status, created_at, started_at, ended_at, "
    "rows_read, rows_written, rows_rejected, bytes_read, rows_expected, rate, lag_ms, error";

void require_idle(const Call& call) {
  if (is_busy(call.store, call.pipeline["id"], call.environment)) throw refusal(409, "the pipeline is already running");
}

// Refuses now what the supervisor would refuse when the run's turn came.
Json start(Call& call, Json columns) {
  require_idle(call);
  const Account account = call.running_account(call.environment);
  const Json runnable = runnable_text(call.store, call.pipeline["id"], call.environment);
  columns.merge({{"project_id", call.project["id"]},
                 {"trigger", "manual"},
                 {"started_by", call.user["name"]},
                 {"user_id", account.user_id}});
  const Plan plan(call.platform, job_of(columns, runnable["text"].text()));
  plan.require_complete();
  require_needs(call.platform, account, plan.needs());
  // Its retries and followers are for the same day.
  if (const int64_t own = plan.wall_clock(); own != columns["wall_clock"].integer())
    columns.merge({{"wall_clock", own}, {"bizdate", bizdate_of(own)}});
  return run_json(call.store, queue_run(call.platform, columns, runnable));
}

Json start_run(Call& call) {
  Json params = call["params"].otherwise(Json::object()), day = params.take("bizdate");
  if (!call["bizdate"].text().empty()) day = call["bizdate"];
  Json columns = call.only({"kind", "restart", "repair"})
                     .merge({{"pipeline_id", call.pipeline["id"]},
                             {"environment", call.environment},
                             {"params", params},
                             {"wall_clock", local_wall_clock(call.platform.now())}});
  if (!day.is_null()) {
    const int64_t wall_clock = wall_clock_of(day.kind() == Json::Kind::text ? day.text() : day.dump());
    columns.merge({{"wall_clock", wall_clock}, {"bizdate", bizdate_of(wall_clock)}});
  }
  return start(call, columns);
}

Json list_runs(Call& call) {
  // A pipeline has far fewer runs than its project.
  const char* index =
      call["pipeline_id"].is_null() ? "runs INDEXED BY runs_by_project" : "runs INDEXED BY runs_by_pipeline";
  return call.page(kRuns, index,
                   Where()
                       .add("project_id = ?", call.project["id"])
                       .add("pipeline_id = ?", call["pipeline_id"])
                       .add("environment = ?", call["environment"])
                       .add("status = ?", call["status"]),
                   "id DESC");
}

// The values that a run read are for those who could read them where they came from.
void require_reader(const Call& call) {
  Json details = call.store.row("SELECT needs, reads_files FROM run_details WHERE run_id = ?", {call.run["id"]});
  if (details["reads_files"].flag() && !has_access(call, Access::run))
    throw refusal(403, std::string("the rows of uploaded files are for ") + describe(Access::run));
  Json needs = details.take("needs");
  std::erase_if(needs.items(), [](const Json& need) { return !need["permissions"].contains("read"); });
  for (Json& need : needs.items()) need.set("permissions", Names{"read"});
  require_needs(call.platform, call.account(), needs);
}

Json get_run(Call& call) {
  Json run = run_json(call.store, call.run["id"]);
  Json details = call.store.row("SELECT steps, verify, text FROM run_details WHERE run_id = ?", {call.run["id"]});
  Json steps = details["steps"], verify = details["verify"];
  if (run["status"] != "running") {
    for (Json& step : steps.items()) step.set("rate", 0);
  }
  try {
    if (!verify.is_null()) require_reader(call);
  } catch (const Refusal&) {
    for (Json& table : verify.items()) table.set("listed", Json::array());
  }
  return run.set("steps", steps).set("verify", verify).set("document", document_of(details["text"].text()));
}

Json get_log(Call& call) {
  return whole_list(call.store.rows("SELECT id, at, level, text FROM run_log WHERE run_id = ? AND id > ? ORDER BY id",
                                    {call.run["id"], call["after"].integer()}));
}

Json get_samples(Call& call) {
  return whole_list(
      call.store.rows("SELECT at, rows_read, rows_written, rate, lag_ms FROM run_samples WHERE run_id = ? ORDER BY id",
                      {call.run["id"]}));
}

Json get_rejects(Call& call) {
  require_reader(call);
  const auto folder = call.platform.folders.rejects / call.run["id"].dump();
  std::vector<std::filesystem::path> files;
  if (exists(folder)) files.assign(std::filesystem::recursive_directory_iterator(folder), {});
  std::ranges::sort(files);
  const size_t limit = call.within("limit", 0, 1000, 100).integer();
  int64_t skipped = call["offset"].integer();
  Json items = Json::array();
  for (const auto& file : files) {
    std::ifstream stream(file);
    // A line without its end is still being written.
    for (std::string line; items.items().size() < limit && std::getline(stream, line) && !stream.eof();) {
      if (skipped-- > 0) continue;
      Json row = Json::parse(line), reject = row.take("_reject");
      items.push(reject.set("row", row));
    }
  }
  return {{"items", items}, {"total", call.run["rows_rejected"]}};
}

Json stop(Call& call) {
  if (!call.run["ended_at"].is_null()) throw refusal(409, "the run has ended");
  stop_run(call.platform, call.run["id"].integer(), "stopped", {});
  call.audit("run.stop", call.pipeline["name"], "run " + call.run["id"].dump());
  return run_json(call.store, call.run["id"]);
}

Json stop_all(Call& call) {
  const size_t count = stop_runs(call.platform, call.pipeline["id"], call.environment, "1");
  call.audit("run.stop", call.pipeline["name"], std::to_string(count) + " runs in " + call.environment);
  return {{"stopped", count}};
}

Json resume(Call& call) {
  if (call.run["status"] == "succeeded") throw refusal(409, "the run has succeeded, so nothing is left to resume");
  return start(call, same_work(call.run));
}

Json reset(Call& call) {
  require_idle(call);
  if (call.pipeline["mode"] != "stream") throw refusal(409, "only a stream has a position to reset");
  forget_stream_state(call, call.environment);
  call.audit("pipeline.reset", call.pipeline["name"], call.environment);
  return {};
}

}  // namespace

Json run_json(Store& store, const Json& id) { return store.row("SELECT " + kRuns + " FROM runs WHERE id = ?", {id}); }

void forget_stream_state(Call& call, const std::string& environment) {
  const Json state = state_of(call.platform.folders, call.pipeline["id"], environment);
  const Json runs = call.store.rows(
      "SELECT * FROM runs JOIN run_details ON run_id = id WHERE holds_state AND pipeline_id = ? AND environment = ? "
      "ORDER BY id",
      {call.pipeline["id"], environment});
  std::exception_ptr failure;
  for (const Json& run : runs.items()) {
    try {
      const Plan plan(call.platform, job_of(run, run["text"].text()));
      ask_worker(call.platform.folders,
                 plan.admit(call.running_account(environment)).merge(state).set("operation", "drop"));
      call.store.update("run_details", run["id"].integer(), {{"holds_state", false}});
    } catch (const Refusal&) {
      failure = std::current_exception();  // the other sources are still freed
    }
  }
  if (failure) std::rethrow_exception(failure);
}

Routes run_routes() {
  using enum Access;
  return {
      {"POST", "/pipelines/{pipeline}/runs", run, start_run, "Run or verify what is saved; in prod, what is published",
       "kind:run|verify params:object bizdate:string restart:boolean repair:boolean" + kEnvironment},
      {"POST", "/pipelines/{pipeline}/stop", run, stop_all, "Stop its run and all that are queued, such as a backfill",
       kEnvironment},
      {"POST", "/pipelines/{pipeline}/reset", run, reset, "Drop a stopped stream's position, slot and state",
       kEnvironment, Route::Work::slow},
      {"GET", "/projects/{project}/runs", view, list_runs, "A project's runs, newest first",
       "pipeline_id:integer status:queued|running|succeeded|failed|stopped|skipped" + kEnvironment + kPaging},
      {"GET", "/runs/{run}", view, get_run, "A run, with its rows and rates by step"},
      {"GET", "/runs/{run}/log", view, get_log, "Its log, after the line with that id", "after:integer"},
      {"GET", "/runs/{run}/samples", view, get_samples, "Its throughput and lag over time"},
      {"GET", "/runs/{run}/rejects", view, get_rejects, "The rows that it set aside; needs read on its inputs",
       kPaging},
      {"POST", "/runs/{run}/stop", run, stop, "Stop it"},
      {"POST", "/runs/{run}/resume", run, resume, "Go on from its checkpoint, as a new run with the same parameters"}};
}

}  // namespace penstock::server
