// A window is a run of whole source transactions from one log, in one or more chunks. Its steps come in this order:
//
//   1. Before each chunk, its size is noted durably: the intent.
//   2. The chunk goes through the steps, whose state changes within the window, and to the targets.
//   3. The targets commit.
//   4. The state commits, together with the new position. That also ends the intent.
//   5. The server is told that it may discard the log up to there.
//
// After a crash before 4 the state is as it was, and the intent says how to cut the same window again. The same
// changes on the same state give the same rows, and writing those by key a second time changes nothing. A window with
// other bounds would not do: a row that the first try wrote might appear in no later result, and so never be removed.
//
// A second time does change something if a key moved with what the target holds beside our columns, or if the window
// was written in parts that a constraint would not take out of turn. Such a window leaves a receipt (receipts.h), and a
// target that has it is passed over.
#include "stream/follower.h"

#include <fmt/format.h>

#include "core/calendar.h"
#include "stream/log_reader.h"

namespace penstock::stream {
namespace {

using namespace std::chrono_literals;

constexpr auto kLeastGap = 20ms;
constexpr auto kLeastFileGap = 5s;
constexpr size_t kFewChanges = 500, kRowsAtOnce = 4096;

int64_t now() {
  const auto since_1970 = std::chrono::system_clock::now().time_since_epoch();
  return std::chrono::floor<std::chrono::microseconds>(since_1970).count() + kUnixEpochDays * kMicrosPerDay;
}

class Follower {
 public:
  Follower(Context& context, Checkpoint& checkpoint, Network& network, Conflicts& conflicts)
      : context_(context),
        run_(context.attempt.run),
        state_(*context.state),
        checkpoint_(checkpoint),
        network_(network),
        conflicts_(conflicts),
        intent_(recall_intent(state_)) {}

  Outcome follow() {
    for (Server& server : network_.sources.servers) in_context(server.name, "", [&] { start_reader(server); });
    context_.replaying = open_ != nullptr;
    context_.has_slow_steps = checkpoint_.is_mirrored;
    for (Tap& tap : network_.sources.taps) tap.shed_mirror();
    for (size_t behind = readers_.size(), quiet = 0;;) {
      if (open_ == nullptr) {
        emit_mirrors();
        for (Tap& tap : network_.sources.taps) tap.shed_mirror();
        network_.rest(behind == 0);
      }
      if (behind == 0) break;
      context_.attempt.watchdog.throw_if_interrupted();
      Chunk* chunk = inbox_.take(open_, 50ms);
      quiet = chunk == nullptr ? quiet + 1 : 0;
      if (quiet > 20 && open_ == nullptr) run_.progress.lag_ms = 0;
      if (chunk == nullptr) continue;
      apply(*chunk);
      if (!chunk->closes) {
        for (TableDestination& destination : network_.tables) destination.end_chunk();
        continue;
      }
      close_window(*chunk);
      if ((chunk->widened && network_.sources.widens) || network_.sources.puts_off) return Outcome::tables_changed;
      behind -= chunk->passed_goal ? 1 : 0;
    }
    for (auto& [server, reader] : readers_) reader.finish();
    return Outcome::caught_up;
  }

 private:
  void start_reader(Server& server) {
    const bool repeats = intent_.log == server.name;
    if (repeats) open_ = &server;
    LogReader::Plan plan{.from = load_mark(state_, server.name).value(),
                         .repeat = repeats ? intent_.chunks : std::vector<Intent::Chunk>(),
                         .hold = checkpoint_.holds.at(server.name),
                         .goal = run_.options.until_caught_up ? server.log->end_position() : "",
                         .holds_window = !checkpoint_.is_mirrored,
                         .needs_times = network_.needs_times,
                         .chunk_bytes = context_.slice_bytes,
                         .least_gap = network_.files.empty() ? kLeastGap : kLeastFileGap};
    run_.notice(fmt::format("step {} follows its server's log from {}", server.name, plan.from.position));
    readers_.try_emplace(&server, server, std::move(plan), inbox_);
  }

  [[nodiscard]] bool needs_order(const Chunk& first) const {
    if (conflicts_.is_pending) return true;
    // Rows in between could clash with later ones that the targets already have.
    if (context_.replaying) return false;
    return conflicts_.wary_windows > 0 && first.closes && first.changes <= kFewChanges;
  }

  void apply(const Chunk& chunk) {
    if (chunks_done_ == 0) {
      context_.replaying |= !checkpoint_.holds.at(chunk.server->name).empty();
      context_.in_order = needs_order(chunk);
    }
    open_ = chunk.server;
    if (chunk.changes == 0 && intent_.chunks.empty()) return;
    if (!chunk.order.empty()) note_lag(chunk.order.front().time);
    if (chunks_done_++ == intent_.chunks.size()) {
      intent_.log = chunk.server->name;
      intent_.chunks.push_back(chunk.outline());
      note_intent(state_, intent_);
    }
    // Up to a truncate, each table's rows go at once, unless their order among the tables matters.
    std::vector<size_t> begins(chunk.tables.size()), ends(chunk.tables.size()), waiting;
    const auto push_waiting = [&] {
      for (const size_t table : std::exchange(waiting, {})) {
        push(chunk, table, std::exchange(begins[table], ends[table]), ends[table]);
      }
    };
    for (const Chunk::Run& run : chunk.order) {
      context_.time = run.time != 0 ? run.time : now();
      if (run.rows > 0 && begins[run.table] == ends[run.table]) waiting.push_back(run.table);
      context_.is_regrouped |= run.rows > 0 && waiting.back() != run.table;
      ends[run.table] += run.rows;
      if (run.rows == 0 || context_.in_order || network_.needs_times) push_waiting();
      if (run.rows > 0) continue;
      for (Tap* tap : chunk.server->taps[run.table]) enter(*tap).truncate();
    }
    push_waiting();
    context_.is_regrouped = false;
  }

  void push(const Chunk& chunk, size_t table, size_t begin, size_t end) const {
    const Batch& changes = chunk.tables[table];
    for (size_t stop = 0; begin < end; begin = stop) {
      stop = context_.has_slow_steps ? std::min(begin + kRowsAtOnce, end) : end;
      if (changes.changes[stop - 1] == Change::before_update) ++stop;
      for (Tap* tap : chunk.server->taps[table]) enter(*tap).apply(chunk.server->tables[table], changes, begin, stop);
    }
  }

  void close_window(const Chunk& chunk) {
    const Server& server = *chunk.server;
    if (chunk.passed_hold) {
      checkpoint_.holds[server.name].clear();
      for (Tap* tap : server.taps | std::views::join) {
        if (tap->record.phase == Phase::catching_up) tap->record.phase = Phase::emitting;
      }
      checkpoint_.save(state_);
    }
    save_mark(state_, server.name, chunk.mark);
    commit();
    readers_.at(&server).acknowledge(chunk.mark.position);
    conflicts_.is_pending = false;
    if (chunks_done_ > 0 && conflicts_.wary_windows > 0) --conflicts_.wary_windows;
    note_lag(chunk.changes == 0 ? 0 : chunk.time);
    open_ = nullptr;
    intent_ = {};
    chunks_done_ = 0;
  }

  Tap& enter(Tap& tap) const {
    context_.path = tap.id;
    return tap;
  }

  void note_lag(int64_t change_time) {
    run_.progress.lag_ms = change_time == 0 ? 0 : std::max<int64_t>(now() - change_time, 0) / 1000;
  }

  void commit() {
    network_.commit();
    state_.end_window();
    run_.rejects.keep();
    context_.replaying = false;
    ++context_.window;
  }

  // The slices of a mirror are the same each time, so they need no intent.
  void emit_mirrors() {
    const auto is_emitting = [](const Tap& tap) { return tap.record.phase == Phase::emitting; };
    const auto is_waited_for = [](const Tap& tap) { return tap.record.phase == Phase::catching_up; };
    const bool replaces = !checkpoint_.to_clear.empty();
    if (std::ranges::none_of(network_.sources.taps, is_emitting) ||
        (replaces && std::ranges::any_of(network_.sources.taps, is_waited_for)))
      return;
    context_.replaying = context_.is_first_copy = true;
    context_.in_order = false;
    context_.time = now();
    for (const TableDestination& destination : network_.tables) {
      for (Target* target : destination.targets()) {
        if (checkpoint_.to_clear.erase(destination.step + "/" + target->name.display()) > 0) target->truncate(0, {});
      }
    }
    for (Grouping* grouping : network_.flows.groupings) grouping->begin();
    for (Tap* tap : network_.taps_in_order()) {
      while (is_emitting(*tap) && enter(*tap).emit_slice()) {
        context_.attempt.watchdog.throw_if_interrupted();
        if (!replaces) commit();
      }
      if (!is_emitting(*tap)) continue;
      tap->record.phase = Phase::live;
      checkpoint_.save(state_);
    }
    commit();
    context_.is_first_copy = false;
  }

  Context& context_;
  Run& run_;
  State& state_;
  Checkpoint& checkpoint_;
  Network& network_;
  Conflicts& conflicts_;
  Intent intent_;
  size_t chunks_done_ = 0;
  const Server* open_ = nullptr;  // whose window is open
  Inbox inbox_;
  std::map<const Server*, LogReader> readers_;
};

}  // namespace

Outcome follow(Context& context, Checkpoint& checkpoint, Network& network, Conflicts& conflicts) {
  try {
    return Follower(context, checkpoint, network, conflicts).follow();
  } catch (const WrongGuess& guess) {
    return guess.outcome;
  } catch (const Error& error) {
    const bool has_collapsed = !context.in_order && !context.is_first_copy && !conflicts.is_pending;
    if (error.kind() == ErrorKind::data && has_collapsed && network.has_constraints()) return Outcome::order_matters;
    throw;
  }
}

}  // namespace penstock::stream
