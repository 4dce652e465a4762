#include "connectors/pgoutput/feed.h"

#include <poll.h>

#include <fmt/format.h>

#include "connectors/changes/cursor.h"
#include "connectors/postgres/numeric.h"
#include "core/calendar.h"

namespace penstock::pgoutput {

using changes::Clock;

Feed::Feed(const Endpoint& endpoint, const SessionContext& context, std::function<bool(int pid)> is_working)
    : watchdog_(context.watchdog),
      connection_(endpoint, context, postgres::Connection::Role::replication),
      is_working_(std::move(is_working)) {}

void Feed::start(const std::string& name, Lsn from, bool binary) {
  // The server has to outwait a slow target.
  connection_.run_script("SET wal_sender_timeout = '10min'");
  connection_.run_script(
      fmt::format("START_REPLICATION SLOT {0} LOGICAL {1} (proto_version '1', publication_names '{0}'{2})", name,
                  lsn_text(from), binary ? ", binary 'true'" : ""));
}

std::optional<Feed::Message> Feed::next() {
  const auto message = connection_.received_copy_row();
  if (!message) return std::nullopt;
  was_busy_ = true;
  silence_ = {};
  changes::Cursor in(*message);
  const uint8_t kind = in.byte();
  if (kind == 'w') {
    in.take(24);  // two positions and a time
    return Message{.body = in.rest()};
  }
  if (kind != 'k') changes::malformed();
  const Lsn sent = in.big(8);
  received_ = std::max(received_, sent);
  in.take(8);
  if (in.byte() != 0) report(false);
  return Message{.sent = sent};
}

bool Feed::wait(Clock::time_point deadline) {
  // The server sends each message on its own. Waking for each would cost both sides more than decoding it.
  if (std::exchange(was_busy_, false) && Clock::now() < deadline)
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  while (true) {
    if (silence_ >= watchdog_.timeout()) {
      if (!is_working_(connection_.pid())) throw changes::silent_link();
      silence_ = {};
    }
    const auto now = Clock::now();
    report_if_due(now);
    const auto wait = std::max(std::min(deadline, report_due_) - now, Clock::duration::zero());
    pollfd socket{.fd = connection_.socket(), .events = POLLIN};
    if (poll(&socket, 1, static_cast<int>(std::chrono::ceil<std::chrono::milliseconds>(wait).count())) > 0) {
      silence_ = {};
      return true;
    }
    silence_ += wait;
    if (now + wait >= deadline) return false;
  }
}

void Feed::acknowledge(Lsn safe) {
  if (safe <= safe_) return;
  safe_ = safe;
  report(false);
}

void Feed::report_if_due(Clock::time_point now) {
  if (now < report_due_) return;
  report_due_ = now + changes::heartbeat_period(watchdog_);
  report(true);
}

void Feed::report(bool wants_reply) {
  using postgres::store_big;
  const auto now =
      std::chrono::duration_cast<std::chrono::microseconds>(std::chrono::system_clock::now().time_since_epoch());
  char message[34] = {'r'};
  char* out = store_big(store_big(store_big(message + 1, std::max(received_, safe_)), safe_), safe_);
  *store_big(out, now.count() + kUnixEpochDays * kMicrosPerDay) = wants_reply ? 1 : 0;
  connection_.send_copy_data({message, sizeof message});
  connection_.flush();
}

}  // namespace penstock::pgoutput
