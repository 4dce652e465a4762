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

void require_starter(Store& store, const Json& run);  // of one that uses a user's grants: they still have a role

bool is_busy(Store& store, const Json& pipeline_id, const Json& environment);  // a null environment is any
void add_to_log(Platform& platform, int64_t run, const char* level, const std::string& text);

// Has a run end with that status, at once if it is only queued. The first reason given counts.
void stop_run(Platform& platform, int64_t run, const char* status, const Json& error);
// Stops the unfinished runs that meet an SQL condition, and returns their number.
size_t stop_runs(Platform& platform, const Json& pipeline_id, const std::string& environment,
                 const std::string& condition);

}  // namespace penstock::server
