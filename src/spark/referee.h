#pragma once

#include <condition_variable>

#include "engine/attempt.h"
#include "spark/protocol.h"

namespace penstock::spark {

// Lets one try of each task count. Thread-safe; a call that answers `wait` has waited for a kPulse.
//
// A try writes in one transaction, and commits only when told to. So one that Spark has given up for dead, or that
// outlives its job or its coordinator, can add nothing. Only a try that is told to commit and then vanishes leaves a
// doubt, and Repeat says what follows from that.
class Referee {
 public:
  enum class Repeat : uint8_t {
    harmless,     // the rows are kept here, apart for each try
    passed_over,  // the server takes one commit of a task: another try may go if its rows tally with the first one's
    doubles,      // the load has to start over
  };
  Referee(Run& run, std::string owner, size_t tasks, size_t places, Repeat repeat);

  struct Try {  // belongs to one thread
    size_t task = 0;
    std::string token;
    bool is_working = false, has_committed = false;
    Ready result;
    std::vector<RowFile::Chunk> rows, rejects;
    int64_t rejected = 0;
    uint64_t rejects_hash = 0;
  };
  Verdict admit(Try& one);
  Verdict pulse(const Try& one, const Counts& counts);
  void set_aside(Try& one, const SetAside& bad);
  Verdict ready(Try& one, Ready result);
  void committed(Try& one);
  Verdict failed(Try& one, Error error);
  void lost(Try& one);  // its connection has ended

  void abandon(const Error& error);
  bool is_complete();  // throws the cause if the job is abandoned
  bool is_idle();
  std::optional<Error> last_failure();  // of those that Spark was left to retry
  Names take_stray_tokens();            // of tries that may have left sessions open

  // Once complete.
  [[nodiscard]] const Commit& result() const { return result_; }
  [[nodiscard]] std::vector<RowFile::Chunk> rows_of(size_t task) const { return tasks_[task].rows; }

 private:
  using Tally = std::tuple<int64_t, int64_t, uint64_t>;
  struct Task {
    bool is_done = false;
    size_t tries = 0, working = 0;
    const Try* committing = nullptr;
    std::optional<Tally> in_doubt;
    Counts shown;  // in the run's progress
    std::vector<RowFile::Chunk> rows;
  };
  static Tally tally_of(const Try& one);
  template <typename Condition>
  Verdict await(std::unique_lock<std::mutex>& lock, const Task& task, Condition may_go);
  void show(Task& task, const Counts& counts);
  void adopt_rejects(const Try& one);
  void release(Try& one);
  void fail_job(const Error& error);

  Run& run_;
  std::string owner_;
  size_t places_;
  Repeat repeat_;
  RowFile rejects_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<Task> tasks_;
  size_t done_ = 0, working_ = 0;
  Commit result_;
  Names stray_tokens_;
  std::optional<Error> failure_, last_failure_;
};

}  // namespace penstock::spark
