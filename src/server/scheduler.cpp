#include "server/scheduler.h"

#include <fmt/format.h>

#include "core/back_off.h"
#include "server/cron.h"
#include "server/runs.h"

namespace penstock::server {
namespace {

constexpr int64_t kStillOnTime = 60 * kSecond, kSteadyStream = 600 * kSecond;
constexpr size_t kMostAtOnce = 16;  // each run has a copy of the text, and the other times stay due

}  // namespace

void fire_schedule(Platform& platform, const Json& pipeline_id, bool is_last_call) {
  const Json schedule = platform.store.row("SELECT * FROM schedules WHERE pipeline_id = ? AND next_at <= ?",
                                           {pipeline_id, platform.now()});
  if (schedule.is_null()) return;
  const bool is_taken = is_busy(platform.store, pipeline_id, "prod");
  const std::string &missed = schedule["missed"].text(), &zone = schedule["time_zone"].text();
  if (is_taken && missed != "none" && !is_last_call) return;  // its time stays due

  const Cron cron(schedule["cron"].text(), zone);
  const int64_t now = std::max(platform.now(), schedule["next_at"].integer());
  std::vector<int64_t> due;
  int64_t next = schedule["next_at"].integer();
  for (; next <= now && (missed != "all" || is_last_call || due.size() < kMostAtOnce); next = cron.next_after(next))
    due.push_back(next);
  platform.store.update("schedules", pipeline_id.integer(), {{"next_at", next}});

  const auto queue = [&](int64_t time) {
    return queue_scheduled(platform, schedule, "schedule", time + utc_offset(zone, time));
  };
  const bool runs_last = missed == "latest" || (!is_taken && now - due.back() <= kStillOnTime);
  const size_t skipped = due.size() - std::min(due.size(), missed == "all" ? kMostAtOnce : size_t{runs_last});
  if (skipped > 0) {
    const std::string message =
        fmt::format("missed {} scheduled {}, from {} to {}", skipped, skipped == 1 ? "time" : "times",
                    local_text(zone, due.front()), local_text(zone, due[skipped - 1]));
    stop_run(platform, queue(due.front()), "skipped", {{"kind", "cancelled"}, {"message", message}});
  }
  for (size_t i = skipped; i < due.size(); ++i) queue(due[i]);
}

int64_t queue_scheduled(Platform& platform, const Json& schedule, const char* trigger, int64_t wall_clock) {
  return queue_run(platform,
                   {{"pipeline_id", schedule["pipeline_id"]},
                    {"environment", "prod"},
                    {"trigger", trigger},
                    {"params", schedule["params"]},
                    {"bizdate", bizdate_of(wall_clock)},
                    {"wall_clock", wall_clock}},
                   runnable_text(platform.store, schedule["pipeline_id"], "prod"));
}

void queue_followers(Platform& platform, const Json& run) {
  if (run["environment"] != "prod" || run["kind"] != "run") return;
  const Json followers =
      platform.store.rows("SELECT * FROM schedules WHERE enabled AND after_pipeline_id = ?", {run["pipeline_id"]});
  for (const Json& schedule : followers.items())
    queue_scheduled(platform, schedule, "upstream", run["wall_clock"].integer());
}

bool queue_another_try(Platform& platform, const Json& run, bool was_cut_off) {
  const int64_t now = platform.now();
  int64_t attempt = run["attempt"].integer(), delay = 0;
  const bool recovers = was_cut_off && run["mode"] == "stream" && run["kind"] == "run";
  if (recovers) {
    if (now - run["started_at"].integer() > kSteadyStream) attempt = 1;
    // A stream that keeps taking its process down must not take the machine with it.
    if (attempt > 1) delay = std::chrono::milliseconds(back_off_time(attempt - 2)).count();
  } else {
    const Json schedule = platform.store.row("SELECT * FROM schedules WHERE pipeline_id = ?", {run["pipeline_id"]});
    if (run["trigger"] == "manual" || !schedule["enabled"].flag() || attempt > schedule["retries"].integer())
      return false;
    delay = schedule["retry_delay_seconds"].integer() * kSecond;
  }
  queue_run(
      platform,
      same_work(run).merge({{"trigger", recovers ? "recovery" : "retry"},
                            {"user_id", run["user_id"]},
                            {"attempt", attempt + 1},
                            {"not_before", now + delay}}),
      platform.store.row("SELECT text, ? AS version FROM run_details WHERE run_id = ?", {run["version"], run["id"]}));
  return true;
}

}  // namespace penstock::server
