#include "core/watchdog.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <unistd.h>

#include <fmt/format.h>
#include <algorithm>

#include "core/error.h"

namespace penstock {

using std::chrono::milliseconds;

struct Watchdog::Watch::State {
  static constexpr Clock::time_point kNotWaiting = Clock::time_point::max();

  int socket = -1;  // a duplicate, so that it stays ours when the library closes its own
  std::function<bool()> server_is_working;
  std::function<void()> interrupt;
  std::atomic<Clock::time_point> waiting_since = kNotWaiting;
  std::atomic<bool> timed_out = false;

  void break_off() const {
    if (interrupt) interrupt();
    if (socket >= 0) shutdown(socket, SHUT_RDWR);
  }

  [[nodiscard]] Clock::duration silence() const {
    const Clock::time_point since = waiting_since;
    if (since == kNotWaiting || socket < 0) return {};
    const Clock::duration waited = Clock::now() - since;
    tcp_info info{};
    socklen_t size = sizeof info;
    if (getsockopt(socket, IPPROTO_TCP, TCP_INFO, &info, &size) != 0) return waited;
    return std::min<Clock::duration>(waited,
                                     milliseconds(std::min(info.tcpi_last_data_recv, info.tcpi_last_data_sent)));
  }
};

Watchdog::Watch::Watch(Watchdog& watchdog, int socket, std::function<bool()> server_is_working)
    : watchdog_(watchdog), state_(std::make_shared<State>()) {
  state_->socket = dup(socket);
  state_->server_is_working = std::move(server_is_working);
  watchdog_.add(state_);
}

Watchdog::Watch::Watch(Watchdog& watchdog, std::function<void()> interrupt)
    : watchdog_(watchdog), state_(std::make_shared<State>()) {
  state_->interrupt = std::move(interrupt);
  watchdog_.add(state_);
}

Watchdog::Watch::~Watch() {
  const std::scoped_lock lock(watchdog_.mutex_);
  std::erase(watchdog_.watched_, state_);
  if (state_->socket >= 0) close(state_->socket);
  state_->socket = -1;
}

void Watchdog::Watch::EndWait::operator()(Watch* watch) const { watch->state_->waiting_since = State::kNotWaiting; }

std::unique_ptr<Watchdog::Watch, Watchdog::Watch::EndWait> Watchdog::Watch::wait() {
  state_->waiting_since = Clock::now();
  return std::unique_ptr<Watch, EndWait>(this);
}

void Watchdog::Watch::throw_if_broken_off() const {
  if (state_->timed_out) {
    const double seconds = std::chrono::duration<double>(watchdog_.timeout_).count();
    throw Error(ErrorKind::transient, fmt::format("timed out: the server was silent for {} s", seconds))
        .hint("check the network, or raise settings.timeout");
  }
  watchdog_.throw_if_interrupted();
}

Watchdog::Watchdog(milliseconds timeout)
    : timeout_(timeout), thread_([this](const std::stop_token& stop) { patrol(stop); }) {}

Watchdog::~Watchdog() = default;

void Watchdog::add(const std::shared_ptr<Watch::State>& state) {
  const std::scoped_lock lock(mutex_);
  watched_.push_back(state);
  if (interrupted_) state->break_off();
}

void Watchdog::interrupt() {
  const std::scoped_lock lock(mutex_);
  interrupted_ = true;
  for (const auto& state : watched_) state->break_off();
}

void Watchdog::throw_if_interrupted() const {
  if (interrupted_) throw Error(ErrorKind::cancelled, "interrupted");
}

void Watchdog::patrol(const std::stop_token& stop) {
  const milliseconds pause = std::clamp(timeout_ / 4, milliseconds(10), milliseconds(1000));
  std::unique_lock lock(mutex_);
  while (!wake_.wait_for(lock, stop, pause, [&] { return stop.stop_requested(); })) {
    for (const auto& state : std::vector(watched_)) {
      if (interrupted_ || state->timed_out || state->silence() < timeout_) continue;
      Clock::time_point since = state->waiting_since;
      lock.unlock();
      const bool working = state->server_is_working && state->server_is_working();
      // A server that has just finished is not working either: give its answer time to arrive.
      if (!working) std::this_thread::sleep_for(pause);
      lock.lock();
      if (working) {
        if (since != Watch::State::kNotWaiting) state->waiting_since.compare_exchange_strong(since, Clock::now());
      } else if (state->silence() >= timeout_) {
        state->timed_out = true;
        state->break_off();
      }
    }
  }
}

}  // namespace penstock
