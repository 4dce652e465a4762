#include "server/worker/worker.h"

#include <unistd.h>

#include <csignal>
#include <iostream>
#include <map>
#include <thread>

#include "connectors/duckdb/database.h"
#include "core/sleep.h"
#include "pipeline/mistakes.h"
#include "server/jobs.h"
#include "server/sources.h"
#include "server/worker/task.h"

namespace penstock::server {
namespace {

constexpr unsigned kSecondsToStop = 30;
constexpr std::chrono::seconds kLockPatience{4};

struct Operation {
  Json (*perform)(Task&);
  bool only_looks = true;
};

const std::map<std::string, Operation> kOperations = {{"test", {test_source}},
                                                      {"databases", {list_databases}},
                                                      {"tables", {find_tables}},
                                                      {"table", {describe_table}},
                                                      {"partitions", {list_partitions}},
                                                      {"matches", {match_expression}},
                                                      {"fields", {fields_at_step}},
                                                      {"preview", {preview_rows}},
                                                      {"mapping", {weigh_mapping}},
                                                      {"check", {check_draft}},
                                                      {"ddl", {write_ddl}},
                                                      {"execute", {run_ddl, false}},
                                                      {"run", {run_to_end, false}},
                                                      {"verify", {verify_targets, false}},
                                                      {"drop", {forget_stream, false}}};

void stop_when_input_closes() {
  std::thread([] {
    for (char ignored = 0; read(STDIN_FILENO, &ignored, 1) > 0;) {
    }
    alarm(kSecondsToStop);
    kill(getpid(), SIGTERM);
  }).detach();
}

// An editor asks several things at once, and an embedded database is open to one process at a time.
Json perform(Task& task) {
  const Operation& operation = kOperations.at(task.request["operation"].text());
  const auto deadline = std::chrono::steady_clock::now() + kLockPatience;
  while (true) {
    try {
      return operation.perform(task);
    } catch (const Error& error) {
      if (!operation.only_looks || error.kind() != ErrorKind::transient || std::chrono::steady_clock::now() > deadline)
        throw;
      if (!sleep_unless_stopped(std::chrono::milliseconds(150), task.options.stop)) throw;
    }
  }
}

void erase_all(std::string& text, const std::string& part) {
  for (size_t at = text.find(part); at != std::string::npos; at = text.find(part, at)) text.erase(at, part.size());
}

}  // namespace

Task::Task(Json given, const std::stop_token& stop) : request(std::move(given)) {
  options.home = request["home"].text();
  options.restart = request["restart"].flag();
  options.rejects = request["rejects"].text();
  options.stop = stop;
  options.notice = [this](const std::string& text) { send("log", text); };
}

Pipeline Task::pipeline() const {
  std::map<std::string, Endpoint> endpoints;
  for (const Json& source : request["sources"].items()) endpoints[source["name"].text()] = endpoint_of(source);
  Loaded loaded = load_request(request, [&endpoints](const std::string& name) { return endpoints.at(name); });
  if (!loaded.problems.empty()) throw mistake(loaded.problems.front().message, loaded.problems.front().hint);
  for (const std::string& notice : loaded.notices) options.notice(notice);
  loaded.pipeline.name = request["name"].otherwise("draft").text();
  loaded.pipeline.movable_folder = request["root"].text();  // a backup may be restored elsewhere
  return std::move(loaded.pipeline);
}

void Task::send(const char* kind, const Json& content) {
  std::string line = Json{{kind, content}}.dump() + "\n";
  // Users know an upload by its name alone.
  if (request.has("uploads")) erase_all(line, request["uploads"].text() + "/");
  const std::scoped_lock lock(mutex_);
  std::fwrite(line.data(), 1, line.size(), stdout);
  std::fflush(stdout);
}

void work_for_server(const std::stop_token& stop) {
  std::signal(SIGPIPE, SIG_IGN);  // a run must still stop in order when its server has gone
  duckdb::Database::confine();
  std::string line;
  std::getline(std::cin, line);
  Task task(Json::parse(line), stop);
  stop_when_input_closes();
  try {
    task.send("result", perform(task));
  } catch (const std::exception& exception) {
    task.send("error", error_json(exception));
  }
}

}  // namespace penstock::server
