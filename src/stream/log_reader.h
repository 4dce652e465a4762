#pragma once

#include <condition_variable>
#include <thread>

#include "stream/sources.h"

namespace penstock::stream {

// Some changes from one log.
struct Chunk {
  struct Run {
    size_t table;
    size_t rows;  // 0 for a truncate
    int64_t time;
  };
  Server* server = nullptr;
  std::vector<Batch> tables;
  std::vector<Run> order;
  size_t changes = 0;
  bool closes = false;  // it ends a window, between two transactions. The rest holds only then
  LogMark mark;
  int64_t time = 0;  // of its last transaction
  bool widened = false, passed_hold = false, passed_goal = false;

  [[nodiscard]] Intent::Chunk outline() const;  // by which it can be cut again
};

// Where readers hand their chunks over.
class Inbox {
 public:
  // The next chunk, of that server if one is given; null if none came in time. Throws what ended a reader.
  // The chunk before it is no longer in use.
  Chunk* take(const Server* only, std::chrono::milliseconds wait);

 private:
  friend class LogReader;
  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::vector<Chunk*> offered_;
  std::exception_ptr failure_;
  std::atomic<bool> is_hungry_ = false;
};

// Reads one log on a thread of its own, so that the next chunk is decoded while the last is applied. A chunk ends when
// it is full or the inbox has run dry, so windows are small when the stream keeps up and large when it does not.
class LogReader {
 public:
  struct Plan {
    LogMark from;
    std::vector<Intent::Chunk> repeat;  // the first chunks are cut just so
    std::string hold, goal;             // positions to report; reading ends at the goal
    bool holds_window = false;          // no window closes before the hold
    bool needs_times = false;
    size_t chunk_bytes = 0;
    std::chrono::milliseconds least_gap;  // between two windows
  };
  LogReader(Server& server, Plan plan, Inbox& inbox);

  void acknowledge(const std::string& position);
  // Stops reading, and passes the last acknowledgement on.
  void finish();

 private:
  using Clock = std::chrono::steady_clock;

  void read(const std::stop_token& stop);
  void fill(Chunk& chunk, const std::stop_token& stop);
  void fill_as_before(Chunk& chunk, const std::stop_token& stop);
  LogEvent read_event(Chunk& chunk);
  void add(Chunk& chunk, const LogEvent& event);
  [[nodiscard]] bool has_reached(const std::string& position) const;
  [[nodiscard]] bool may_close(const Chunk& chunk) const;
  [[nodiscard]] bool is_due(const Chunk& chunk) const;
  void close(Chunk& chunk);
  void offer(Chunk& chunk, const std::stop_token& stop);
  void pass_on_acknowledgement();

  Server& server_;
  ChangeLog& log_;
  Plan plan_;
  Inbox& inbox_;
  std::array<Chunk, 2> chunks_;
  std::vector<size_t> counted_;  // rows of each table that are in the chunk's order
  size_t bytes_ = 0, transaction_bytes_ = 0, repeated_ = 0;
  std::optional<size_t> whole_changes_;  // how many of the chunk's changes belong to transactions that have ended
  bool in_transaction_ = false, is_window_open_ = false;
  Clock::time_point last_offer_;
  std::atomic<bool> has_acknowledgement_ = false;
  std::string acknowledged_;  // under the inbox's mutex
  std::jthread thread_;
};

}  // namespace penstock::stream
