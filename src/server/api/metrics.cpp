#include "server/api/metrics.h"

#include <unistd.h>

#include <fmt/format.h>
#include <fstream>

namespace penstock::server {
namespace {

struct Gauge {
  const char *name, *help;
  std::string query;  // its last column is the value in thousandths, and the others are labels
};

const std::string kLabels = "SELECT projects.name AS project, pipelines.name AS pipeline, environment, ";
const std::string kTables =
    " FROM runs JOIN pipelines ON pipelines.id = pipeline_id JOIN projects ON projects.id = runs.project_id "
    "WHERE (?1 OR runs.project_id IN (SELECT project_id FROM members WHERE user_id = ?2))";
const std::string kRunning = kTables + " AND status = 'running'";
const std::string kLatest =
    kTables +
    " AND runs.id IN (SELECT (SELECT max(id) FROM runs INDEXED BY runs_by_pipeline WHERE pipeline_id = pipelines.id "
    "AND environment = 'prod' AND kind = 'run' AND status IN ('succeeded', 'failed')) FROM pipelines)";

const Gauge kGauges[] = {
    {"penstock_runs", "Runs in the history, by status.",
     "SELECT status, count(*) * 1000 FROM runs WHERE ?1 OR project_id IN (SELECT project_id FROM members WHERE user_id "
     "= ?2) "
     "GROUP BY status"},
    {"penstock_run_rows_read", "Rows that a running pipeline has read.", kLabels + "rows_read * 1000" + kRunning},
    {"penstock_run_rows_written", "Rows that it has written.", kLabels + "rows_written * 1000" + kRunning},
    {"penstock_run_rows_rejected", "Rows that it has set aside.", kLabels + "rows_rejected * 1000" + kRunning},
    {"penstock_stream_lag_seconds", "How far a running stream is behind its sources.",
     kLabels + "lag_ms" + kRunning + " AND lag_ms IS NOT NULL"},
    {"penstock_last_run_succeeded", "Whether a pipeline's last production run succeeded.",
     kLabels + "(status = 'succeeded') * 1000" + kLatest},
    {"penstock_last_run_end_seconds", "When that run ended, since 1970.", kLabels + "ended_at" + kLatest}};

std::string heading(const char* name, const char* help) {
  return fmt::format("# HELP {0} {1}\n# TYPE {0} gauge\n", name, help);
}

}  // namespace

std::string metrics_text(const Call& call) {
  std::string text;
  for (const auto& [name, help, query] : kGauges) {
    text += heading(name, help);
    const Json rows = call.store.rows(query, {call.user["admin"], call.user["id"]});
    for (const Json& row : rows.items()) {
      // Names hold no control characters, so JSON escapes them as Prometheus does.
      std::string labels;
      for (size_t i = 0; i + 1 < row.items().size(); ++i)
        labels += fmt::format("{}{}={}", i == 0 ? "" : ",", row.names()[i], row.items()[i].dump());
      text += fmt::format("{}{{{}}} {}\n", name, labels, static_cast<double>(row.items().back().integer()) / 1000);
    }
  }
  int64_t all_pages = 0, resident_pages = 0;
  std::ifstream("/proc/self/statm") >> all_pages >> resident_pages;
  return text + heading("process_resident_memory_bytes", "The server's memory, without its workers.") +
         fmt::format("process_resident_memory_bytes {}\n", resident_pages * getpagesize());
}

}  // namespace penstock::server
