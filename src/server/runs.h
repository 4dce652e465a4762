#pragma once

#include <string>

#include "server/jobs.h"

// Runs as rows of the store. Whoever wants one queues it, and the supervisor starts it.
namespace penstock::server {

// {version, text} of what runs in that environment. Refuses a Dev-Prod pipeline that is not published.
Json runnable_text(Store& store, const Json& pipeline_id, const std::string& environment);

// `columns` are those of `runs`: at least pipeline_id, environment, trigger and wall_clock.
int64_t queue_run(Platform& platform, Json columns, const Json& runnable);
// The columns that another go at the same work shares with `run`.
Json same_work(const Json& run);

Job job_of(const Json& run, const std::string& text);
inline Account account_of(const Json& run) { return {run["user_id"], run["project_id"]}; }

// An SQL expression for the id of the last run, of the kind `run`, that got as far as a worker.
std::string last_started_run(const std::string& pipeline_id, const std::string& environment);

bool is_busy(Store& store, const Json& pipeline_id, const Json& environment);  // a null environment is any
void add_to_log(Platform& platform, int64_t run, const char* level, const std::string& text);

// Has a run end with that status, at once if it is only queued. The first reason given counts.
void stop_run(Platform& platform, int64_t run, const char* status, const Json& error);

}  // namespace penstock::server
