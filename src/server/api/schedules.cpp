#include <fmt/format.h>

#include "core/strings.h"
#include "server/api/runs.h"
#include "server/cron.h"
#include "server/runs.h"
#include "server/scheduler.h"

namespace penstock::server {
namespace {

constexpr int64_t kMaxBackfillDays = 3660, kMaxBackfillBytes = int64_t{256} << 20;
const std::string kSchedules = "schedules JOIN pipelines ON id = pipeline_id";
const std::string kColumns = "schedules.*, name AS pipeline";

Json find_schedule(Call& call) {
  return call.store.row("SELECT " + kColumns + " FROM " + kSchedules + " WHERE id = ?", {call.pipeline["id"]});
}

Plan production_plan(Call& call, const Json& params) {
  if (call.pipeline["mode"] == "stream")
    throw refusal(409, "a stream runs until it is stopped, so it takes no schedule");
  if (params.has("bizdate")) throw invalid("params", "'bizdate' comes from the scheduled day");
  return {call.platform,
          {.project_id = call.project["id"].integer(),
           .environment = "prod",
           .text = runnable_text(call.store, call.pipeline["id"], "prod")["text"].text(),
           .params = params,
           .wall_clock = local_wall_clock(call.platform.now()),
           .pins_day = true}};
}

Json get_schedule(Call& call) {
  Json schedule = find_schedule(call);
  if (!schedule.is_null()) {
    const Json needs = production_plan(call, schedule["params"]).needs();
    schedule.set("needs", unmet_needs(call.platform, {.project_id = call.project["id"]}, needs));
  }
  return {{"schedule", schedule}};
}

void check_upstream(Call& call) {
  const Json& first = call["after_pipeline_id"];
  const Json upstream = call.store.row("SELECT project_id, mode FROM pipelines WHERE id = ?", {first});
  if (upstream["project_id"] != call.project["id"] || upstream["mode"] != "batch")
    throw invalid("after_pipeline_id", "a pipeline can run only after a batch pipeline of its own project");
  for (Json id = first; !id.is_null();
       id = call.store.value("SELECT after_pipeline_id FROM schedules WHERE pipeline_id = ?", {id})) {
    if (id == call.pipeline["id"])
      throw invalid("after_pipeline_id", "the pipelines would run after one another for ever");
  }
}

void stop_queued(Call& call) {
  stop_runs(call.platform, call.pipeline["id"], "prod",
            "status = 'queued' AND \"trigger\" IN ('schedule', 'upstream', 'retry')");
}

Json set_schedule(Call& call) {
  const std::string cron(trim(call["cron"].text())), zone = call["time_zone"].otherwise("UTC").text();
  const Json params = call["params"].otherwise(Json::object()), old = find_schedule(call);
  const bool is_enabled = call["enabled"].otherwise(true).flag();
  if (cron.empty() == call["after_pipeline_id"].is_null())
    throw invalid("cron", "a schedule has either 'cron' or 'after_pipeline_id'");
  const Plan plan = production_plan(call, params);
  if (is_enabled) plan.require_complete();
  Json next_at;
  if (cron.empty()) {
    check_upstream(call);
  } else {
    next_at = Cron(cron, zone).next_after(call.platform.now());
  }
  // Times that are due, and wait for a run to end, stay due or are queued now.
  if (!is_enabled) {
    stop_queued(call);
  } else if (old["cron"] == cron && old["time_zone"] == zone) {
    next_at = old["next_at"].otherwise(next_at);
  } else {
    fire_schedule(call.platform, call.pipeline["id"], true);
  }
  call.store.execute("DELETE FROM schedules WHERE pipeline_id = ?", {call.pipeline["id"]});
  call.store.insert("schedules", {{"pipeline_id", call.pipeline["id"]},
                                  {"enabled", is_enabled},
                                  {"cron", cron.empty() ? Json() : cron},
                                  {"time_zone", zone},
                                  {"after_pipeline_id", call["after_pipeline_id"]},
                                  {"params", params},
                                  {"retries", call.within("retries", 0, 100, 0)},
                                  {"retry_delay_seconds", call.within("retry_delay_seconds", 0, 86'400, 60)},
                                  {"time_limit_seconds", call.within("time_limit_seconds", 1, INT32_MAX)},
                                  {"missed", call["missed"].otherwise("all")},
                                  {"next_at", is_enabled ? next_at : Json()}});
  call.audit("schedule.set", call.pipeline["name"],
             (cron.empty() ? "after pipeline " + call["after_pipeline_id"].dump() : cron + " " + zone) +
                 (is_enabled ? "" : ", disabled"));
  return get_schedule(call);
}

Json delete_schedule(Call& call) {
  stop_queued(call);
  call.store.execute("DELETE FROM schedules WHERE pipeline_id = ?", {call.pipeline["id"]});
  call.audit("schedule.delete", call.pipeline["name"]);
  return {};
}

Json list_schedules(Call& call) {
  return call.page(kColumns, kSchedules, Where().add("project_id = ?", call.project["id"]), "name");
}

Json preview_cron(Call& call) {
  const std::string zone = call["time_zone"].otherwise("UTC").text();
  const Cron cron(call["cron"].text(), zone);
  Json times = Json::array();
  for (int64_t time = call.platform.now(), left = call.within("count", 1, 100, 5).integer(); left > 0; --left) {
    time = cron.next_after(time);
    times.push(
        {{"at", time}, {"local", local_text(zone, time)}, {"bizdate", bizdate_of(time + utc_offset(zone, time))}});
  }
  return whole_list(times);
}

Json backfill(Call& call) {
  const int64_t first = wall_clock_of(call["from"].text()), last = wall_clock_of(call["to"].text());
  if (last < first || last - first >= kMaxBackfillDays * kDay)
    throw invalid("to", fmt::format("a backfill covers 1 to {} days, from the earlier to the later", kMaxBackfillDays));
  const Json params = Json::object().merge(find_schedule(call)["params"]).merge(call["params"]);
  const Plan plan = production_plan(call, params);
  plan.require_complete();
  require_needs(call.platform, {.project_id = call.project["id"]}, plan.needs());
  const int64_t most_days =
      kMaxBackfillBytes / std::ssize(runnable_text(call.store, call.pipeline["id"], "prod")["text"].text());
  if ((last - first) / kDay >= most_days)
    throw invalid("to", fmt::format("a backfill of so large a pipeline covers at most {} days", most_days));
  Json runs = Json::array();
  for (int64_t day = first; day <= last; day += kDay) {
    const int64_t run =
        queue_scheduled(call.platform, {{"pipeline_id", call.pipeline["id"]}, {"params", params}}, "backfill", day);
    call.store.update("runs", run, {{"started_by", call.user["name"]}});
    runs.push(run_json(call.store, run));
  }
  call.audit("schedule.backfill", call.pipeline["name"], bizdate_of(first) + " to " + bizdate_of(last));
  return whole_list(runs);
}

}  // namespace

Routes schedule_routes() {
  using enum Access;
  constexpr std::string_view kSchedule = "/pipelines/{pipeline}/schedule";
  return {
      {"GET", kSchedule, view, get_schedule, "Its schedule, and what the production account lacks for it"},
      {"PUT", kSchedule, run_prod, set_schedule, "Run it at the times of a cron expression, or after another pipeline",
       "enabled:boolean cron:string time_zone:string after_pipeline_id:integer params:object retries:integer "
       "retry_delay_seconds:integer time_limit_seconds:integer missed:all|latest|none"},
      {"DELETE", kSchedule, run_prod, delete_schedule, "Remove its schedule"},
      {"POST", "/pipelines/{pipeline}/backfill", run_prod, backfill, "Queue one run for each bizdate of a range",
       "from:string! to:string! params:object"},
      {"GET", "/projects/{project}/schedules", view, list_schedules, "A project's schedules", kPaging},
      {"POST", "/cron/preview", user, preview_cron, "The next times of a cron expression",
       "cron:string! time_zone:string count:integer", Route::Work::slow}};
}

}  // namespace penstock::server
