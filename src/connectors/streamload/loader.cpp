#include "connectors/streamload/loader.h"

#include <fmt/format.h>
#include <algorithm>
#include <random>

#include "connectors/streamload/polling.h"
#include "connectors/streamload/session.h"
#include "core/back_off.h"

namespace penstock::streamload {
namespace {

using namespace std::chrono_literals;

constexpr size_t kTries = 5;
constexpr int kTimeoutsToWait = 10;  // for a load that the server says it is working on
constexpr std::chrono::seconds kLoadTime = 600s;
constexpr size_t kSlowestBytesPerSecond = size_t{1} << 20;

bool may_pass(const Error& error) {
  return error.kind() == ErrorKind::transient || error.kind() == ErrorKind::unreachable;
}

void check_counts(const Verdict& verdict, size_t sent) {
  if (std::cmp_equal(verdict.loaded, sent) && verdict.dropped == 0) return;
  throw Error(ErrorKind::failed, fmt::format("the server was sent {} rows, but committed {} and left out {}", sent,
                                             verdict.loaded, verdict.dropped))
      .code(kMiscountCode)
      .hint("find the difference with penstock verify");
}

}  // namespace

std::string new_label() {
  std::random_device source;
  return fmt::format("penstock_{:08x}{:08x}{:08x}{:08x}", source(), source(), source(), source());
}

bool Loader::load(const TableName& table, const std::string& label, const Payload& payload,
                  const std::function<void()>& on_begun) {
  const Body& body = payload.body();
  const size_t seconds =
      std::min<size_t>(kLoadTime.count() + body.size() / kSlowestBytesPerSecond, kLongestTimeoutSeconds);
  bool begun = false;
  http::Request request{.method = "PUT",
                        .url = fmt::format("/api/{}/{}/_stream_load", http::percent_encode(table.space),
                                           http::percent_encode(table.name)),
                        .headers = payload.headers(),
                        .expect_continue = true};
  request.headers.append_range(http::Headers{{"label", label},
                                             {"strict_mode", "true"},
                                             {"max_filter_ratio", "0"},
                                             {"timezone", zone_},
                                             {"timeout", std::to_string(seconds)}});
  request.source = {.size = body.size(), .read = [&](uint64_t offset, char* out, size_t size) {
                      if (!std::exchange(begun, true)) on_begun();
                      body.read(offset, out, size);
                    }};
  std::optional<Error> doubt;  // why an earlier try may have committed
  for (size_t tries = 1;; ++tries) {
    try {
      if (const auto visible = try_load(request, table.space, label, payload))
        return *visible || becomes_visible(table.space, label);
      throw Error(ErrorKind::transient, "the server gave the load up");
    } catch (const Error& error) {
      // A refusal that comes before the label is looked at says nothing about the earlier try.
      if (doubt && is_refusal(error) && error.kind() != ErrorKind::data && error.parts().code != kMiscountCode)
        throw Error(ErrorKind::transient, fmt::format("{}, and then: {}", doubt->what(), error.what()));
      if (!may_pass(error) || tries == kTries) throw;
      if (begun && !doubt) doubt = error;
    }
    cluster_.move_on();
    pause_for(watchdog_, back_off_time(tries - 1, 100ms));
  }
}

// Nothing if an earlier try turns out to have been rolled back.
std::optional<bool> Loader::try_load(const http::Request& request, const std::string& space, const std::string& label,
                                     const Payload& payload) {
  const Cluster::Answer answer = cluster_.send(request, true);
  const Verdict verdict = read_verdict(answer.reply);
  if (verdict.status == Verdict::Status::failed) throw explained(verdict, answer.from, payload);
  if (verdict.status != Verdict::Status::label_taken) {
    check_counts(verdict, payload.rows());
    return verdict.status == Verdict::Status::visible;
  }
  if (verdict.earlier_finished) return false;
  const LabelState outcome = await(space, label, false);
  if (outcome == LabelState::committed || outcome == LabelState::visible) return outcome == LabelState::visible;
  return std::nullopt;
}

// The log lies with the backend that took the load. Its URL has that backend's private address, so only the path is
// used.
Error Loader::explained(const Verdict& verdict, http::Url backend, const Payload& payload) {
  const Error::Parts& parts = verdict.error->parts();
  const auto log = http::parse_url(verdict.error_url);
  if (!log) return *verdict.error;
  backend.target = log->target;
  std::string reason = "the reasons are at " + log->text();
  try {
    const http::Reply reply = cluster_.send_to(backend, {}).reply;
    if (reply.status == 200 && !reply.body.empty()) reason = first_reason(reply.body, payload.field_end());
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::cancelled) throw;
  }
  return Error(parts.kind, parts.message + ": " + reason).hint(parts.hint);
}

// The rows are safe by now. This is only so that whatever comes next finds them.
bool Loader::becomes_visible(const std::string& space, const std::string& label) {
  try {
    return poll_until(watchdog_, watchdog_.timeout(), [&] { return state(space, label) != LabelState::committed; });
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::cancelled) throw;
    return false;
  }
}

LabelState Loader::state(const std::string& space, const std::string& label) {
  const std::string path = fmt::format("/api/{}/get_load_state?label={}", http::percent_encode(space), label);
  for (size_t tries = 1;; ++tries) {
    try {
      return read_label_state(cluster_.send({.url = path}, false).reply);
    } catch (const Error& error) {
      if (!may_pass(error) || tries == kTries) throw;
    }
    cluster_.move_on();
    pause_for(watchdog_, back_off_time(tries - 1, 100ms));
  }
}

LabelState Loader::await(const std::string& space, const std::string& label, bool until_visible) {
  LabelState now = LabelState::running;
  const bool ended = poll_until(watchdog_, kTimeoutsToWait * watchdog_.timeout(), [&] {
    now = state(space, label);
    return now != LabelState::running && (now != LabelState::committed || !until_visible);
  });
  if (!ended) throw Error(ErrorKind::transient, fmt::format("the load with the label {} has still not ended", label));
  return now;
}

LoaderPool::Loan LoaderPool::borrow() {
  const std::scoped_lock lock(mutex_);
  if (idle_.empty()) idle_.push_back(&loaders_.emplace_back(endpoint_, watchdog_, zone_));
  Loader* loader = idle_.back();
  idle_.pop_back();
  return {loader, [this](Loader* returned) {
            const std::scoped_lock again(mutex_);
            idle_.push_back(returned);
          }};
}

}  // namespace penstock::streamload
