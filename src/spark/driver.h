#pragma once

#include <sys/types.h>

#include <filesystem>
#include <nlohmann/json_fwd.hpp>
#include <optional>

#include "core/error.h"
#include "core/temp_folder.h"
#include "core/watchdog.h"
#include "spark/socket.h"
#include "spark/spark.h"

namespace penstock::spark {

// driver.py, under spark-submit. It starts in the background, and ends with this object or this process.
class Driver {
 public:
  Driver(const SparkOptions& spark, const Pipeline& pipeline, std::filesystem::path log);
  Driver(const Driver&) = delete;
  Driver& operator=(const Driver&) = delete;
  ~Driver();

  struct Application {
    std::string id, ui;
    std::string host, bind_address;  // of this machine: as the executors know it, and to listen on
    int port = 0;
    std::chrono::milliseconds patience{};  // for a job in which no task runs
  };
  Application await_start(Watchdog& watchdog);

  void submit(size_t job, size_t tasks, const std::string& title, const std::string& ticket);
  std::optional<std::string> failure_of(size_t job);  // does not wait; throws if the driver has gone
  void end_job(bool is_done);

  [[nodiscard]] std::string log_hint() const { return "Spark's log is " + log_.string(); }

 private:
  void spawn(const SparkOptions& spark, const std::string& name);
  void greet(const std::stop_token& stop, const std::string& message);
  bool has_exited();
  void send(const std::string& line) const;
  nlohmann::json receive(std::chrono::milliseconds within);  // null if nothing has come
  [[nodiscard]] Error ended() const;

  TempFolder folder_;
  std::filesystem::path log_;
  pid_t process_ = 0;
  Socket listener_, link_;
  std::atomic<bool> is_linked_ = false;
  std::string received_;
  std::jthread greeter_;
};

}  // namespace penstock::spark
