#include "spark/job.h"

#include <fmt/format.h>

#include "core/strings.h"
#include "pipeline/units.h"

namespace penstock::spark {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

constexpr size_t kMostCallers = 4096;

Referee::Repeat repeat_for(const Sink* sink) {
  if (sink == nullptr) return Referee::Repeat::harmless;
  return sink->traits().atomic_writes ? Referee::Repeat::passed_over : Referee::Repeat::doubles;
}

template <typename... Handlers>
struct Overloaded : Handlers... {
  using Handlers::operator()...;
};

}  // namespace

Job::Job(Session& session, const Cluster::Work& work, const Division& division, Destination destination)
    : session_(session),
      work_(work),
      run_(work.attempt.run),
      division_(division),
      destination_(destination),
      number_(++session.jobs),
      referee_(run_, work.owner, division.size(), most_at_once(run_), repeat_for(destination.sink)) {}

const Referee& Job::run() {
  if (division_.size() == 0) return referee_;
  session_.driver.submit(
      number_, division_.size(), fmt::format("{}: {}", work_.step.name, work_.table),
      fmt::format("{} {} {} {}", session_.application.host, session_.listener.port(), to_hex(session_.key), number_));
  try {
    supervise();
  } catch (...) {
    session_.driver.end_job(false);
    referee_.abandon({ErrorKind::cancelled, "interrupted"});
    hang_up();
    run_.earlier_tokens.append_range(referee_.take_stray_tokens());  // our own sessions may be broken
    throw;
  }
  session_.driver.end_job(true);
  hang_up();
  evict_strays();
  return referee_;
}

void Job::supervise() {
  for (auto last_work = Clock::now(); !referee_.is_complete();) {
    work_.attempt.watchdog.throw_if_interrupted();
    callers_.remove_if([](const Caller& caller) { return caller.has_left.load(); });
    if (Socket socket = session_.listener.accept(20ms); socket && callers_.size() < kMostCallers) {
      Caller& caller = callers_.emplace_back(std::move(socket));
      caller.thread = std::jthread([this, &caller] {
        serve(caller.socket);
        caller.has_left = true;
      });
      last_work = Clock::now();
    }
    evict_strays();
    if (const auto cause = session_.driver.failure_of(number_); cause && !referee_.is_complete()) {
      throw referee_.last_failure().value_or(
          Error(ErrorKind::failed, "Spark has given the job up: " + printable(*cause))
              .hint(session_.driver.log_hint()));
    }
    if (!referee_.is_idle()) last_work = Clock::now();
    if (const auto patience = session_.application.patience; Clock::now() - last_work > patience) {
      throw Error(ErrorKind::failed, "Spark has run no task for " + kMilliseconds.show(patience.count()))
          .hint("see that the cluster has free cores and memory, or raise spark.penstock.patience; " +
                session_.driver.log_hint());
    }
  }
}

void Job::hang_up() {
  for (const Caller& caller : callers_) caller.socket.hang_up();
  callers_.clear();
}

// A frozen try, or one whose machine has gone, would hold its locks against the next try and against the commit.
void Job::evict_strays() {
  const Names tokens = referee_.take_stray_tokens();
  run_.earlier_tokens.append_range(tokens);
  try {
    for (const std::string& token : tokens) {
      if (destination_.sink != nullptr) destination_.sink->evict(token);
      division_.evict_from_sources(token);
    }
  } catch (const Error& error) {
    if (!is_refusal(error)) throw;
  }
}

void Job::serve(const Socket& socket) {
  Referee::Try one{.token = fmt::format("{}{}.", work_.attempt.context.token, ++session_.tries)};
  try {
    socket.set_timeout(std::max(run_.settings.timeout, 8 * kPulse));
    Channel channel(socket, session_.key, Channel::End::coordinator);
    converse(channel, one);
  } catch (const ChannelLost&) {
    socket.hang_up();
  } catch (const Error& error) {
    referee_.abandon(error);
  } catch (const std::exception& exception) {
    referee_.abandon({ErrorKind::failed, exception.what()});
  }
  referee_.lost(one);
}

void Job::converse(Channel& channel, Referee::Try& one) {
  const auto reply = [&](const auto& message) { channel.send(to_bytes(message)); };
  const Overloaded answer{
      [&](const Join& join) {
        one.task = join.task;
        const Verdict verdict = join.job == number_ ? referee_.admit(one) : Verdict::leave;
        reply(verdict);
        if (verdict == Verdict::go) reply(order_for(one));
      },
      [&](const Pulse& pulse) { reply(referee_.pulse(one, pulse.counts)); },
      [&](const ChunkWanted& wanted) {
        PackedRows rows;
        division_.read_chunk(wanted.chunk, rows);
        reply(rows);
      },
      [&](const PackedRows& rows) { one.rows.push_back(destination_.file->append(rows)); },
      [&](const SetAside& bad) { referee_.set_aside(one, bad); },
      [&](const Notice& notice) { run_.notice(notice.text); },
      [&](const Ready& result) { reply(referee_.ready(one, result)); },
      [&](const Committed& /*nothing*/) {
        reply(Verdict::go);  // first, as the job may end with this
        referee_.committed(one);
      },
      [&](const Failed& failed) { reply(referee_.failed(one, error_of(failed.error))); },
  };
  while (true) std::visit(answer, from_bytes<Request>(channel.receive()));
}

Order Job::order_for(const Referee::Try& one) const {
  Order order = division_.order_for(one.task);
  order.token = one.token;
  order.coordinator_host = host_name();
  if (destination_.binding != nullptr) {
    order.binding = *destination_.binding;
  } else {
    std::get<OutputStep>(order.pipeline.steps.back().options).endpoint.reset();
  }
  return order;
}

}  // namespace penstock::spark
