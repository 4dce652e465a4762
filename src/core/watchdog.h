#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <functional>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

namespace penstock {

// Gives blocking library calls a deadline, and lets any thread break them off.
//
// A wait ends when its connection has been silent for the timeout, unless the server, asked on another
// connection, says that it is working on the statement. So a dead link is noticed in seconds, while an index
// build may take hours.
class Watchdog {
 public:
  using Clock = std::chrono::steady_clock;

  // One connection under watch, for as long as this object lives.
  class Watch {
   public:
    // `server_is_working` may be empty, and is called on the watchdog's thread.
    Watch(Watchdog& watchdog, int socket, std::function<bool()> server_is_working);
    // Work inside this process: it has no deadline, but `interrupt` can stop it.
    Watch(Watchdog& watchdog, std::function<void()> interrupt);
    Watch(const Watch&) = delete;
    Watch& operator=(const Watch&) = delete;
    ~Watch();

    // Hold the result for the length of a blocking call.
    struct EndWait {
      void operator()(Watch* watch) const;
    };
    [[nodiscard]] std::unique_ptr<Watch, EndWait> wait();
    // After a call has failed: throws the cause, if it was the watchdog that ended the call.
    void throw_if_broken_off() const;

   private:
    friend class Watchdog;
    struct State;
    Watchdog& watchdog_;
    std::shared_ptr<State> state_;
  };

  explicit Watchdog(std::chrono::milliseconds timeout);
  ~Watchdog();
  Watchdog(const Watchdog&) = delete;
  Watchdog& operator=(const Watchdog&) = delete;

  [[nodiscard]] std::chrono::milliseconds timeout() const { return timeout_; }
  // Breaks off every wait, now and from now on.
  void interrupt();
  [[nodiscard]] bool interrupted() const { return interrupted_; }
  void throw_if_interrupted() const;

 private:
  void add(const std::shared_ptr<Watch::State>& state);
  void patrol(const std::stop_token& stop);

  std::chrono::milliseconds timeout_;
  std::atomic<bool> interrupted_ = false;
  std::mutex mutex_;
  std::condition_variable_any wake_;
  std::vector<std::shared_ptr<Watch::State>> watched_;
  std::jthread thread_;
};

}  // namespace penstock
