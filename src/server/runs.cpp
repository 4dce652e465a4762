#include "server/runs.h"

#include "core/strings.h"

namespace penstock::server {

Json runnable_text(Store& store, const Json& pipeline_id, const std::string& environment) {
  const Json pipeline = store.row(
      "SELECT published_version, text, projects.mode FROM pipelines JOIN projects ON projects.id = project_id "
      "WHERE pipelines.id = ?",
      {pipeline_id});
  if (pipeline["mode"] == "basic" || environment == "dev") return {{"version", {}}, {"text", pipeline["text"]}};
  Json published = store.row("SELECT number AS version, text FROM versions WHERE pipeline_id = ? AND number = ?",
                             {pipeline_id, pipeline["published_version"]});
  if (published.is_null()) throw refusal(409, "the pipeline is not published").with("hint", "submit and publish it");
  return published;
}

int64_t queue_run(Platform& platform, Json columns, const Json& runnable) {
  Store& store = platform.store;
  const int64_t run = store.insert(
      "runs", columns.merge(store.row("SELECT project_id, mode FROM pipelines WHERE id = ?", {columns["pipeline_id"]}))
                  .merge({{"version", runnable["version"]}, {"created_at", platform.now()}}));
  store.insert("run_details", {{"run_id", run}, {"text", runnable["text"]}});
  platform.wake();
  return run;
}

Json same_work(const Json& run) {
  Json columns;
  for (const char* name : {"pipeline_id", "environment", "kind", "repair", "params", "bizdate", "wall_clock"})
    columns.set(name, run[name]);
  return columns;
}

Job job_of(const Json& run, const std::string& text) {
  Job job = {.project_id = run["project_id"].integer(),
             .environment = run["environment"].text(),
             .text = text,
             .params = run["params"],
             .wall_clock = run["wall_clock"].integer(),
             .pins_day = !run["bizdate"].is_null()};
  if (run["kind"] == "verify") job.output_permissions = run["repair"].flag() ? Names{"read", "write"} : Names{"read"};
  return job;
}

void require_starter(Store& store, const Json& run) {
  if (run["user_id"].is_null()) return;
  const Json may_run = store.value(
      "SELECT 1 FROM users WHERE id = ? AND NOT disabled AND (admin OR id IN (SELECT user_id FROM members WHERE "
      "project_id = ? AND role <> 'viewer'))",
      {run["user_id"], run["project_id"]});
  if (!may_run.flag()) throw refusal(403, "the user who started the run may no longer run this project's pipelines");
}

size_t stop_runs(Platform& platform, const Json& pipeline_id, const std::string& environment,
                 const std::string& condition) {
  const Json runs = platform.store.rows(
      "SELECT id FROM runs INDEXED BY runs_by_status WHERE status IN ('queued', 'running') AND pipeline_id = ? AND "
      "environment = ? AND " +
          condition,
      {pipeline_id, environment});
  for (const Json& run : runs.items()) stop_run(platform, run["id"].integer(), "stopped", {});
  return runs.items().size();
}

bool is_busy(Store& store, const Json& pipeline_id, const Json& environment) {
  return store
      .value(
          "SELECT 1 FROM runs INDEXED BY runs_by_status WHERE status IN ('queued', 'running') AND pipeline_id = ?1 "
          "AND (?2 IS NULL OR environment = ?2) LIMIT 1",
          {pipeline_id, environment})
      .flag();
}

void add_to_log(Platform& platform, int64_t run, const char* level, const std::string& text) {
  constexpr size_t kLongestLine = 8000;
  platform.store.insert(
      "run_log",
      {{"run_id", run}, {"at", platform.now()}, {"level", level}, {"text", first_characters(text, kLongestLine)}});
}

void stop_run(Platform& platform, int64_t run, const char* status, const Json& error) {
  Store& store = platform.store;
  store.execute("UPDATE runs SET status = ?, error = ?, ended_at = ? WHERE id = ? AND status = 'queued'",
                {status, error, platform.now(), run});
  store.execute("UPDATE runs SET stop = ? WHERE id = ? AND status = 'running' AND stop IS NULL",
                {Json{{"status", status}, {"error", error}}, run});
}

}  // namespace penstock::server
