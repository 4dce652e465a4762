#include "connectors/binlog/dump.h"

#include <fcntl.h>
#include <mysqld_error.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <poll.h>
#include <sys/socket.h>

#include <fmt/format.h>

#include "connectors/binlog/event.h"
#include "connectors/changes/schema_change.h"

namespace penstock::binlog {
namespace {

using changes::Clock;

constexpr size_t kReadSize = 512 << 10;
constexpr uint64_t kFirstOffset = 4;
constexpr uint8_t kDump = 0x12, kDumpAfterGtids = 0x1E;

Error refusal(Cursor in, const std::string& from) {
  const auto code = static_cast<unsigned>(in.little(2));
  if (in.rest().starts_with('#')) in.take(6);  // the SQLSTATE
  const std::string message(in.rest());
  if (code != ER_MASTER_FATAL_ERROR_READING_BINLOG) return mysql::server_error(code, message);
  return Error(ErrorKind::failed, fmt::format("the server cannot send its binlog from {}: {}", from, message))
      .code(std::to_string(code))
      .hint(fmt::format("if the binlog was purged, those changes are lost: {}, and keep binlogs for longer "
                        "(binlog_expire_logs_seconds)",
                        changes::kCopyAgainHint));
}

}  // namespace

Dump::Dump(const Endpoint& endpoint, const SessionContext& context, const Position& from, uint32_t replica_id)
    : watchdog_(context.watchdog), connection_(endpoint, context, mysql::Connection::Role::reader), from_(from.text()) {
  // Events keep their checksums whatever is said here, but the one that the server makes up first then has none.
  connection_.query(fmt::format(
      "SET @master_binlog_checksum = 'NONE', @source_binlog_checksum = 'NONE', @master_heartbeat_period = {0}, "
      "@source_heartbeat_period = {0}, @mariadb_slave_capability = 4",
      std::chrono::nanoseconds(changes::heartbeat_period(watchdog_)).count()));
  request(from, replica_id);
  fcntl(connection_.socket(), F_SETFL, fcntl(connection_.socket(), F_GETFL) | O_NONBLOCK);
}

void Dump::request(const Position& from, uint32_t replica_id) {
  const uint64_t stops_at_end = replica_id == 0 ? 1 : 0;
  std::string body;
  if (from.gtids && !connection_.server().mariadb) {
    const std::string gtids = from.gtids->encoded();
    append_little(body, stops_at_end, 2);
    append_little(body, replica_id, 4);
    append_little(body, 0, 4);  // no file is named
    append_little(body, kFirstOffset, 8);
    append_little(body, gtids.size(), 4);
    return connection_.send_command(kDumpAfterGtids, body + gtids);
  }
  if (from.gtids) connection_.query("SET @slave_connect_state = " + connection_.syntax().text(from.gtids->text()));
  append_little(body, from.gtids || from.place.offset > UINT32_MAX ? kFirstOffset : from.place.offset, 4);
  append_little(body, stops_at_end, 2);
  append_little(body, replica_id, 4);
  connection_.send_command(kDump, from.gtids ? body : body + from.place.file);
}

std::optional<std::string_view> Dump::next_message() {
  constexpr size_t kHeaderSize = 4, kFullPacket = 0xFFFFFF;
  while (true) {
    const std::string_view unread = received_.view().substr(taken_);
    if (unread.size() < kHeaderSize) return std::nullopt;
    const size_t size = load<uint32_t>(unread.data()) & kFullPacket;
    if (unread.size() - kHeaderSize < size) return std::nullopt;
    taken_ += kHeaderSize + size;
    const std::string_view packet = unread.substr(kHeaderSize, size);
    if (!is_joining_ && size < kFullPacket) [[likely]]
      return packet;
    if (!is_joining_) joined_.clear();
    joined_.append(packet);
    is_joining_ = size == kFullPacket;
    if (!is_joining_) return joined_.view();
  }
}

std::optional<std::string_view> Dump::next() {
  constexpr uint8_t kEvent = 0, kEnd = 0xFE;
  const auto message = next_message();
  if (!message) return std::nullopt;
  Cursor in(*message);
  const uint8_t kind = in.byte();
  if (kind == kEvent) [[likely]]
    return in.rest();
  if (kind != kEnd) throw refusal(in, from_);
  has_ended_ = true;
  return std::nullopt;
}

// 0 if there is nothing yet.
size_t Dump::read_socket(char* out, size_t room) {
  size_t total = 0;
  bool is_open = true;
  if (auto* tls = static_cast<SSL*>(connection_.tls())) {
    ERR_clear_error();
    for (size_t size = 0; total < room && SSL_read_ex(tls, out + total, room - total, &size) == 1;) total += size;
    is_open = total > 0 || SSL_get_error(tls, 0) == SSL_ERROR_WANT_READ;
  } else {
    const ssize_t size = recv(connection_.socket(), out, room, 0);
    total = std::max<ssize_t>(size, 0);
    is_open = size > 0 || (size < 0 && (errno == EAGAIN || errno == EINTR));
  }
  if (is_open) return total;
  watchdog_.throw_if_interrupted();
  throw Error(ErrorKind::transient, "the connection that reads the binlog was lost");
}

bool Dump::receive(Clock::time_point deadline) {
  if (has_ended_) throw Error(ErrorKind::transient, "the server stopped sending its binlog");
  if (!is_joining_) joined_ = {};
  if (const std::string_view unread = received_.view().substr(taken_); std::exchange(taken_, 0) > 0) {
    std::memmove(received_.data(), unread.data(), unread.size());
    received_.resize(unread.size());
  }
  char* out = received_.room(kReadSize);
  while (true) {
    if (const size_t size = read_socket(out, kReadSize)) {
      received_.end_at(out + size);
      silence_ = {};
      return true;
    }
    // Only time spent waiting counts, since the server sends nothing while the caller keeps it waiting.
    if (silence_ >= watchdog_.timeout()) throw changes::silent_link();
    const auto now = Clock::now();
    if (now >= deadline) return false;
    const auto wait = std::min<Clock::duration>(deadline - now, watchdog_.timeout() - silence_);
    pollfd socket{.fd = connection_.socket(), .events = POLLIN};
    poll(&socket, 1, static_cast<int>(std::chrono::ceil<std::chrono::milliseconds>(wait).count()));
    silence_ += Clock::now() - now;
  }
}

std::optional<std::string_view> Dump::wait_for_next() {
  while (true) {
    if (const auto event = next(); event || has_ended_) return event;
    receive(Clock::time_point::max());
  }
}

}  // namespace penstock::binlog
