#include "server/api/demo.h"

#include <fmt/format.h>

#include "core/durable_file.h"
#include "core/sleep.h"
#include "server/api/embedded.h"
#include "server/api/runs.h"
#include "server/cron.h"
#include "server/runs.h"
#include "server/sources.h"
#include "server/stray_secrets.h"

namespace penstock::server {
namespace {

constexpr std::chrono::milliseconds kPause{20};
constexpr int kMostPauses = 3000;

// Its own, so that the example never writes to a source of that name which somebody has registered.
std::string add_source(Platform& platform, int64_t project) {
  Store& store = platform.store;
  const bool is_taken = store.value("SELECT 1 FROM sources WHERE name = 'demo'").flag();
  std::string name = is_taken ? fmt::format("demo_{}", project) : "demo";
  const int64_t id = store.insert("sources", {{"name", name},
                                              {"system", "duckdb"},
                                              {"description", "The demo's embedded database"},
                                              {"owner_id", store.value("SELECT min(id) FROM users WHERE admin")}});
  for (const char* environment : {"dev", "prod"})
    store_connection(platform, id, environment, read_connection("duckdb", {}, {}));
  grant_all_to_project(platform, id, project, {});
  return name;
}

int64_t add_demo(Platform& platform) {
  Store& store = platform.store;
  const int64_t project =
      store.insert("projects", {{"name", "Demo"}, {"mode", "basic"}, {"created_at", platform.now()}});
  replace_durably(platform.uploads(project, "prod") / "products.csv", embedded_files().at("examples/products.csv"));
  Json notices;
  std::string text = without_secrets(store, std::string(embedded_files().at("examples/stock_report.yaml")), notices);
  const std::string_view written = "connection: shop";
  text.replace(text.find(written), written.size(), "connection: " + add_source(platform, project));
  const int64_t pipeline =
      store.insert("pipelines", {{"project_id", project},
                                 {"name", "stock_report"},
                                 {"mode", "batch"},
                                 {"description", "Values the stock in a CSV file, by product and category"},
                                 {"updated_at", platform.now()},
                                 {"updated_by", "demo"},
                                 {"text", text}});
  return queue_run(platform,
                   {{"pipeline_id", pipeline},
                    {"environment", "prod"},
                    {"trigger", "manual"},
                    {"wall_clock", local_wall_clock(platform.now())}},
                   runnable_text(store, pipeline, "prod"));
}

}  // namespace

std::string run_demo(Platform& platform, const std::stop_token& stop) {
  if (platform.store.value("SELECT 1 FROM projects WHERE name = 'Demo'").flag())
    return "The project Demo is as you left it.";
  int64_t id = 0;
  platform.store.atomically([&] { id = add_demo(platform); });
  for (int pauses = 0; pauses < kMostPauses && sleep_unless_stopped(kPause, stop); ++pauses) {
    const Json run = run_json(platform.store, id);
    if (run["status"] == "failed")
      throw Error(ErrorKind::failed, "the example failed: " + run["error"]["message"].text());
    if (run["status"] == "succeeded")
      return fmt::format("Ran the example stock_report: {} rows from products.csv into DuckDB.",
                         run["rows_written"].integer());
  }
  return "The example is still running.";
}

}  // namespace penstock::server
