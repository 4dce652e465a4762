#include "server/webhooks.h"

#include <fmt/format.h>

#include "core/back_off.h"
#include "core/sleep.h"
#include "http/client.h"
#include "server/error_log.h"

namespace penstock::server {
namespace {

constexpr std::chrono::seconds kPatience{10};
constexpr int64_t kTries = 3, kMostWaiting = 100;  // for a project

}  // namespace

int post_to_webhook(const std::string& url, const Json& event, const std::stop_token& stop) {
  Watchdog watchdog(kPatience);
  const std::stop_callback on_stop(stop, [&watchdog] { watchdog.interrupt(); });
  const std::string body = event.dump();
  return http::Client(watchdog, Endpoint{}, {.proxy_variables = true})
      .send({.method = "POST",
             .url = url,
             .headers = {{"Content-Type", "application/json"}},
             .body = body,
             .deadline = kPatience})
      .status;
}

Webhooks::Webhooks(Platform& platform)
    : platform_(platform), thread_([this](const std::stop_token& stop) { deliver_all(stop); }) {}

void Webhooks::report(const Json& run, const std::string& event, const std::string& what_happened) {
  const Json place = platform_.store.row(
      "SELECT webhook, projects.name AS project, pipelines.name AS pipeline FROM pipelines "
      "JOIN projects ON projects.id = project_id WHERE pipelines.id = ?",
      {run["pipeline_id"]});
  if (place["webhook"].is_null() || run["environment"] != "prod") return;
  Json body = {{"event", event},
               {"text", fmt::format("{} / {}: {}", place["project"].text(), place["pipeline"].text(), what_happened)},
               {"project", place["project"]},
               {"pipeline", place["pipeline"]},
               {"run_id", run["id"]}};
  for (const char* name : {"pipeline_id", "bizdate", "attempt", "error", "lag_ms"}) body.set(name, run[name]);
  platform_.store.insert("letters", {{"project_id", run["project_id"]}, {"body", body}});
  platform_.store.execute(
      "DELETE FROM letters WHERE id IN (SELECT id FROM letters WHERE project_id = ? ORDER BY id DESC LIMIT -1 OFFSET "
      "?)",
      {run["project_id"], kMostWaiting});
  const std::scoped_lock lock(mutex_);
  has_news_ = true;
  posted_.notify_one();
}

void Webhooks::deliver_all(const std::stop_token& stop) {
  for (int64_t last_project = 0; !stop.stop_requested();) {
    try {
      const Json letter = platform_.store.row(
          "SELECT letters.*, webhook FROM letters JOIN projects ON projects.id = project_id ORDER BY project_id <= ?, "
          "project_id, letters.id LIMIT 1",
          {last_project});
      if (!letter.is_null()) {
        last_project = letter["project_id"].integer();
        deliver(letter, stop);
        continue;
      }
    } catch (const std::exception& exception) {
      log_error(exception.what());
    }
    std::unique_lock lock(mutex_);
    posted_.wait_for(lock, stop, std::chrono::minutes(1), [this] { return std::exchange(has_news_, false); });
  }
}

void Webhooks::deliver(const Json& letter, const std::stop_token& stop) {
  Store& store = platform_.store;
  std::string trouble;
  try {
    const Json& sealed = letter["webhook"];
    const int status =
        sealed.is_null() ? 0 : post_to_webhook(platform_.vault.open(sealed.text()), letter["body"], stop);
    if (status >= 300) trouble = fmt::format("it answered {}", status);
  } catch (const Error& error) {
    if (stop.stop_requested()) return;  // the next server tries again
    trouble = error.what();
  }
  const int64_t tries = letter["tries"].integer() + 1;
  if (!trouble.empty() && tries < kTries) {
    store.update("letters", letter["id"].integer(), {{"tries", tries}});
    sleep_unless_stopped(back_off_time(tries), stop);
    return;
  }
  store.execute("DELETE FROM letters WHERE id = ?", {letter["id"]});
  if (trouble.empty()) return;
  store.execute("INSERT INTO run_log (run_id, at, level, text) SELECT id, ?, 'error', ? FROM runs WHERE id = ?",
                {platform_.now(), "The webhook was not told: " + trouble, letter["body"]["run_id"]});
}

}  // namespace penstock::server
