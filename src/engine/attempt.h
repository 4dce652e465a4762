#pragma once

#include <functional>
#include <mutex>
#include <set>
#include <stop_token>

#include "engine/engine.h"
#include "engine/rejects.h"

namespace penstock {

// What lasts from the first try of a run to the last.
struct Run {
  Run(const Pipeline& run_pipeline, const RunOptions& run_options, Progress& run_progress);

  const Pipeline& pipeline;
  const Settings settings;     // with the defaults chosen
  const size_t index_writers;  // more than this many only wait for each other's index pages
  const RunOptions& options;
  Progress& progress;
  std::string id;  // random
  Rejects rejects;
  Names earlier_tokens;
  bool has_connected = false;
  bool one_writer = false;  // set once writers have got in each other's way

  void notice(const std::string& text);  // says each thing once
  [[nodiscard]] bool is_worth_retrying(const Error& error) const;

 private:
  std::mutex mutex_;
  std::set<std::string> noticed_;
};

// One try. All its connections end with it.
struct Attempt {
  explicit Attempt(Run& whole_run) : Attempt(whole_run, whole_run.settings.timeout, whole_run.options.stop) {}
  Attempt(Run& whole_run, std::chrono::milliseconds timeout, const std::stop_token& stop);
  Attempt(const Attempt&) = delete;
  Attempt& operator=(const Attempt&) = delete;
  ~Attempt();

  void evict_earlier_attempts(Catalog& catalog) const;
  // Runs work(0) to work(count - 1) at once. The first failure breaks off the others, and is thrown.
  void in_parallel(size_t count, const std::function<void(size_t)>& work);

  Run& run;
  Watchdog watchdog;
  SessionContext context;

 private:
  std::stop_callback<std::function<void()>> on_stop_;
};

}  // namespace penstock
