#pragma once

#include <list>

#include "spark/channel.h"
#include "spark/division.h"
#include "spark/driver.h"
#include "spark/referee.h"

namespace penstock::spark {

// What the jobs of a run share.
struct Session {
  Driver& driver;
  Driver::Application application;
  Socket listener;
  std::string key = new_channel_key();
  size_t jobs = 0;
  std::atomic<size_t> tries = 0;
};

// Where the tasks of a job put their rows: a work table, or else a file of the coordinator's.
struct Destination {
  Sink* sink = nullptr;
  const Binding* binding = nullptr;
  RowFile* file = nullptr;
};

// One Spark job: answers the tries of a division's tasks, on a thread for each.
class Job {
 public:
  Job(Session& session, const Cluster::Work& work, const Division& division, Destination destination);

  // When it returns, each task has counted once, and no try has a session left.
  const Referee& run();

 private:
  struct Caller {
    Socket socket;
    std::atomic<bool> has_left = false;
    std::jthread thread;
  };
  void supervise();
  void hang_up();
  void evict_strays();
  void serve(const Socket& socket);
  void converse(Channel& channel, Referee::Try& one);
  [[nodiscard]] Order order_for(const Referee::Try& one) const;

  Session& session_;
  const Cluster::Work& work_;
  Run& run_;
  const Division& division_;
  Destination destination_;
  size_t number_;
  Referee referee_;
  std::list<Caller> callers_;
};

}  // namespace penstock::spark
