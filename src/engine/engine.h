#pragma once

#include <atomic>
#include <cstdint>
#include <filesystem>
#include <stop_token>
#include <string>
#include <vector>

#include "core/error.h"
#include "engine/step_rows.h"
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
  std::atomic<int64_t> lag_ms = -1;  // how far a stream's targets are behind its sources; -1 until it follows them
  StepRows steps;
  std::filesystem::path rejects;  // the folder of the rows set aside, if any; read it once the run has ended
};

class Cluster;

struct RunOptions {
  std::filesystem::path home;  // for checkpoints
  bool restart = false;        // forget an unfinished run
  std::stop_token stop;
  Notify notice;                      // called from any thread
  bool until_caught_up = false;       // a stream ends once it has applied what was committed when it started
  std::function<void()> on_complete;  // optional; told once all is committed, while a rerun would still know so
  std::filesystem::path rejects;      // for the rows set aside; if empty, a new folder under `home`
  Cluster* cluster = nullptr;         // the machines that do the row work, if not this one
};

// Throws an Error if the run fails or is stopped.
void run_pipeline(const Pipeline& pipeline, const RunOptions& options, Progress& progress);

// Removes the journals of a run, finished or not.
void forget_run(const Pipeline& pipeline, const RunOptions& options);

// The commands below write nothing, unless asked to repair.

// Connects, resolves every table and mapping, looks for values that would not fit, and returns all that would stop a
// run.
std::vector<Error> check_pipeline(const Pipeline& pipeline, const RunOptions& options);

struct Sample {
  Schema fields;
  std::vector<std::vector<std::optional<std::string>>> rows;  // as text
};

// The first rows of a step; for an output, the rows that reach it.
Sample preview_step(const Pipeline& pipeline, const std::string& step, size_t rows, const RunOptions& options);

struct VerifyOptions {
  bool repair = false;        // write the missing and changed rows
  bool delete_extra = false;  // and delete those that the pipeline does not produce
  size_t listed = 20;         // of each kind, for each table
};

// How one target table compares with what the pipeline produces now.
struct Comparison {
  struct Difference {
    enum class Kind : uint8_t { missing, extra, changed, unwritable };
    Kind kind;
    std::string key, detail;
  };
  std::string step, table;
  int64_t rows_expected = 0, rows_found = 0;
  int64_t missing = 0, extra = 0, changed = 0;
  int64_t repaired = 0;    // of those
  int64_t unwritable = 0;  // rows that a run would reject
  std::vector<Difference> listed;

  [[nodiscard]] bool matches() const { return missing + extra + changed == repaired && unwritable == 0; }
};

std::vector<Comparison> verify_pipeline(const Pipeline& pipeline, const VerifyOptions& verify,
                                        const RunOptions& options, Progress& progress);

// How an output's tables would be created.
struct Ddl {
  std::string system;
  std::vector<TableName> tables;  // one, unless each source table goes to a table of its own name
  std::string sql;                // generated, whether or not the step has a `create.sql`
  Names notices;
};

// Reads the inputs' definitions, and never connects to the target: the pipeline may be a draft. With `profile` it
// reads every row too, and sizes the tables by what it finds.
Ddl generate_ddl(const Pipeline& pipeline, const std::string& step, bool profile, const RunOptions& options);

// Runs `sql` on the output's target, and returns the tables made. Before it runs anything, it throws unless `sql` only
// creates and comments on tables of that step which do not exist yet.
std::vector<TableName> execute_ddl(const Pipeline& pipeline, const std::string& step, const std::string& sql,
                                   const RunOptions& options);

// The tables that an expression matches.
std::vector<Table> list_tables(const Endpoint& endpoint, const std::string& expression, const RunOptions& options);

}  // namespace penstock
