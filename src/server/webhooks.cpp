#include "server/webhooks.h"

#include <fmt/format.h>

#include "core/back_off.h"
#include "core/sleep.h"
#include "http/client.h"

namespace penstock::server {
namespace {

constexpr std::chrono::seconds kPatience{10};
constexpr size_t kTries = 3;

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

Webhooks::~Webhooks() {
  std::unique_lock lock(mutex_);
  changed_.wait_for(lock, kPatience, [this] { return letters_.empty(); });
}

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
  const std::scoped_lock lock(mutex_);
  letters_.push_back({{"webhook", place["webhook"]}, {"body", body}});
  changed_.notify_all();
}

void Webhooks::deliver_all(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  while (changed_.wait(lock, stop, [this] { return !letters_.empty(); })) {
    const Json letter = letters_.front();
    lock.unlock();
    try {
      deliver(letter, stop);
    } catch (const std::exception& exception) {
      fmt::println(stderr, "error: {}", exception.what());
    }
    lock.lock();
    letters_.pop_front();
    changed_.notify_all();
  }
}

void Webhooks::deliver(const Json& letter, const std::stop_token& stop) {
  std::string trouble;
  for (size_t failures = 0; failures < kTries; ++failures) {
    if (failures > 0 && !sleep_unless_stopped(back_off_time(failures), stop)) break;
    try {
      const int status = post_to_webhook(platform_.vault.open(letter["webhook"].text()), letter["body"], stop);
      if (status < 300) return;
      trouble = fmt::format("it answered {}", status);
    } catch (const Error& error) {
      trouble = error.what();
    }
  }
  platform_.store.execute(
      "INSERT INTO run_log (run_id, at, level, text) SELECT id, ?, 'error', ? FROM runs WHERE id = ?",
      {platform_.now(), "The webhook was not told: " + trouble, letter["body"]["run_id"]});
}

}  // namespace penstock::server
