#pragma once

#include <functional>
#include <optional>
#include <string>

#include "pipeline/load.h"
#include "server/permissions.h"

// The one way from a user's pipeline to a data source. The server loads the pipeline without any secret, to learn what
// it needs. If the account holds all that, a worker loads it again, with those sources and no others.
namespace penstock::server {

struct Job {
  int64_t project_id = 0;
  std::string environment;
  std::string text;
  Json params;
  int64_t wall_clock = 0;    // what date parameters count from
  bool pins_day = false;     // over a `bizdate` among the pipeline's own parameters
  bool is_fragment = false;  // it needs no output
  // What it does to the outputs' sources, if that is not to run them.
  std::optional<Json> output_permissions;
};

class Plan {
 public:
  Plan(Platform& platform, Job job);

  [[nodiscard]] const Json& problems() const { return problems_; }
  [[nodiscard]] const Json& needs() const { return needs_; }
  [[nodiscard]] int64_t wall_clock() const { return wall_clock_; }  // the job's, unless the pipeline names a bizdate
  [[nodiscard]] bool is_stream() const { return is_stream_; }
  [[nodiscard]] bool reads_files() const { return reads_files_; }

  void require_complete() const;
  // The request for a worker, with the secrets. Refuses a pipeline with problems, and an account that lacks a need.
  [[nodiscard]] Json admit(const Account& account) const;

 private:
  Endpoint stand_in(const std::string& name);
  void need(const std::string& source, const Json& permissions);
  void weigh_input(const std::string& step, const InputStep& input);

  Platform& platform_;
  Job job_;
  Json request_, sources_, problems_, needs_ = Json::array();
  int64_t wall_clock_ = 0;
  bool is_stream_ = false, reads_files_ = false;
};

// The pipeline of such a request. `source` gives the data source of a name.
Loaded load_request(const Json& request, std::function<Endpoint(const std::string&)> source);

// What a request for a worker says of the state that a pipeline keeps between runs.
Json state_of(const Folders& folders, const Json& pipeline_id, const std::string& environment);

}  // namespace penstock::server
