#pragma once

#include <atomic>
#include <cstdint>
#include <filesystem>
#include <stop_token>
#include <string>
#include <vector>

#include "core/error.h"
#include "pipeline/pipeline.h"

namespace penstock {

// Live counters, safe to read from any thread. They go back when a retry starts work over.
struct Progress {
  std::atomic<int64_t> rows_read = 0;
  std::atomic<int64_t> rows_written = 0;
  std::atomic<int64_t> rows_committed = 0;  // of those written, what stays in the target if the run fails
  std::atomic<int64_t> rows_rejected = 0;
  std::atomic<int64_t> bytes_read = 0;
  std::atomic<int64_t> rows_expected = 0;  // an estimate; 0 when unknown
  std::atomic<int64_t> tables_done = 0;    // target tables
  std::atomic<int64_t> tables_created = 0;
  std::atomic<int64_t> retries = 0;
  std::filesystem::path rejects;  // the folder of the rows set aside, if any; read it once the run has ended
};

struct RunOptions {
  std::filesystem::path home;  // for checkpoints
  bool restart = false;        // forget an unfinished run
  std::stop_token stop;
  Notify notice;  // called from any thread
};

// Throws an Error if the run fails or is stopped.
void run_pipeline(const Pipeline& pipeline, const RunOptions& options, Progress& progress);

// Connects, resolves every table and mapping, and returns all that would stop a run. Writes nothing.
std::vector<Error> check_pipeline(const Pipeline& pipeline, const RunOptions& options);

// The tables that an expression matches.
std::vector<Table> list_tables(const Endpoint& endpoint, const std::string& expression, const RunOptions& options);

}  // namespace penstock
