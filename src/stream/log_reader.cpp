#include "stream/log_reader.h"

#include "core/sleep.h"

namespace penstock::stream {
namespace {

using namespace std::chrono_literals;

// Keeps the first `changes` of the chunk.
void cut(Chunk& chunk, size_t changes) {
  while (chunk.changes > changes) {
    Chunk::Run& last = chunk.order.back();
    const size_t dropped = std::min(std::max<size_t>(last.rows, 1), chunk.changes - changes);
    chunk.changes -= dropped;
    if (dropped < last.rows) {
      last.rows -= dropped;
    } else {
      chunk.order.pop_back();
    }
  }
}

}  // namespace

Intent::Chunk Chunk::outline() const {
  std::vector<size_t> counts(tables.size());
  for (const Run& run : order) counts[run.table] += std::max<size_t>(run.rows, 1);
  Intent::Chunk result{.closes = closes};
  for (size_t table = 0; table < counts.size(); ++table) {
    if (counts[table] > 0) result.changes[server->tables[table].table.name.display()] += counts[table];
  }
  return result;
}

Chunk* Inbox::take(const Server* only, std::chrono::milliseconds wait) {
  std::unique_lock lock(mutex_);
  auto found = offered_.end();
  is_hungry_ = true;
  changed_.wait_for(lock, wait, [&] {
    found = only == nullptr ? offered_.begin() : std::ranges::find(offered_, only, &Chunk::server);
    return found != offered_.end() || failure_;
  });
  if (failure_) std::rethrow_exception(failure_);
  if (found == offered_.end()) return nullptr;
  is_hungry_ = false;
  Chunk* chunk = *found;
  offered_.erase(found);
  changed_.notify_all();
  return chunk;
}

LogReader::LogReader(Server& server, Plan plan, Inbox& inbox)
    : server_(server), log_(*server.log), plan_(std::move(plan)), inbox_(inbox), counted_(server.tables.size()) {
  thread_ = std::jthread([this](const std::stop_token& stop) {
    try {
      in_context(server_.name, "", [&] { read(stop); });
    } catch (...) {
      const std::scoped_lock lock(inbox_.mutex_);
      if (!inbox_.failure_) inbox_.failure_ = std::current_exception();
      inbox_.changed_.notify_all();
    }
  });
}

void LogReader::read(const std::stop_token& stop) {
  log_.start(server_.tables, plan_.from);
  for (size_t turn = 0; !stop.stop_requested(); ++turn) {
    Chunk& chunk = chunks_.at(turn % 2);
    std::vector<Batch> tables = std::move(chunk.tables);
    tables.resize(server_.tables.size());
    for (size_t i = 0; i < tables.size(); ++i) {
      if (tables[i].rows == 0 && !tables[i].columns.empty()) continue;
      if (tables.size() > 4) tables[i] = Batch();  // or each would keep the most memory that it ever had
      tables[i].reset(server_.tables[i].fields, {});
    }
    chunk = {.server = &server_, .tables = std::move(tables)};
    std::ranges::fill(counted_, 0);
    bytes_ = transaction_bytes_ = 0;
    whole_changes_.reset();
    try {
      repeated_ < plan_.repeat.size() ? fill_as_before(chunk, stop) : fill(chunk, stop);
    } catch (const Error& error) {
      // The stream stops just before what it cannot take.
      if (!is_refusal(error) || !whole_changes_ || repeated_ < plan_.repeat.size()) throw;
      cut(chunk, *whole_changes_);
      chunk.closes = true;
      chunk.mark = log_.mark();
      offer(chunk, stop);
      throw;
    }
    offer(chunk, stop);
    if (chunk.passed_goal) break;
  }
  while (sleep_unless_stopped(1s, stop)) log_.keep_alive();
}

LogEvent LogReader::read_event(Chunk& chunk) {
  if (has_acknowledgement_) pass_on_acknowledgement();
  const bool is_awaited = chunk.changes > 0 || !plan_.goal.empty() || !plan_.hold.empty();
  const LogEvent event = log_.next(chunk.tables, is_awaited ? 2ms : 50ms);
  add(chunk, event);
  return event;
}

void LogReader::fill_as_before(Chunk& chunk, const std::stop_token& stop) {
  const Intent::Chunk& earlier = plan_.repeat[repeated_];
  std::map<std::string, size_t> left;
  for (const Followed& followed : server_.tables) {
    const auto count = earlier.changes.find(followed.table.name.display());
    if (count != earlier.changes.end()) left.insert(*count);
  }
  while (!left.empty() || (earlier.closes && in_transaction_)) {
    if (stop.stop_requested()) return;
    const size_t before = chunk.changes;
    const auto count = left.find(server_.tables[read_event(chunk).table].table.name.display());
    if (count == left.end()) continue;
    count->second -= std::min(count->second, chunk.changes - before);
    if (count->second == 0) left.erase(count);
  }
  ++repeated_;
  if (earlier.closes) close(chunk);
}

void LogReader::fill(Chunk& chunk, const std::stop_token& stop) {
  while (!stop.stop_requested()) {
    const LogEvent event = read_event(chunk);
    if (in_transaction_) {
      if (transaction_bytes_ >= plan_.chunk_bytes) return;
    } else if (event.kind != LogEvent::Kind::widened && is_due(chunk)) {
      if (may_close(chunk)) close(chunk);
      return;
    }
  }
}

void LogReader::add(Chunk& chunk, const LogEvent& event) {
  using enum LogEvent::Kind;
  if (event.kind == widened) chunk.widened = true;
  if (event.kind == commit) {
    in_transaction_ = false;
    transaction_bytes_ = 0;
    whole_changes_ = chunk.changes;
    if (event.time != 0) chunk.time = event.time;
  }
  if (event.kind != rows && event.kind != truncate) return;
  const Batch& batch = chunk.tables[event.table];
  const size_t begin = std::exchange(counted_[event.table], batch.rows), count = batch.rows - begin;
  if (event.kind == rows && count == 0) return;
  const size_t bytes = batch.bytes(begin, batch.rows) + 4 * count * batch.columns.size();
  bytes_ += bytes;
  transaction_bytes_ += bytes;
  chunk.changes += std::max<size_t>(count, 1);
  in_transaction_ = true;
  Chunk::Run* last = chunk.order.empty() ? nullptr : &chunk.order.back();
  if (last != nullptr && count > 0 && last->rows > 0 && last->table == event.table &&
      (!plan_.needs_times || last->time == event.time)) {
    last->rows += count;
  } else {
    chunk.order.push_back({.table = event.table, .rows = count, .time = event.time});
  }
}

bool LogReader::has_reached(const std::string& position) const {
  return !position.empty() && log_.has_reached(position);
}

bool LogReader::may_close(const Chunk& chunk) const {
  return chunk.widened || !plan_.holds_window || plan_.hold.empty() || has_reached(plan_.hold);
}

// Between two transactions.
bool LogReader::is_due(const Chunk& chunk) const {
  if (bytes_ >= plan_.chunk_bytes) return true;
  if (!may_close(chunk)) return false;
  if (chunk.widened || has_reached(plan_.hold) || has_reached(plan_.goal)) return true;
  if (!inbox_.is_hungry_) return false;
  // A log that moves on without us is noted now and then, so that the server can discard it.
  const bool has_news = chunk.changes > 0 || is_window_open_;
  return (has_news || whole_changes_) && Clock::now() - last_offer_ >= (has_news ? plan_.least_gap : 1s);
}

void LogReader::close(Chunk& chunk) {
  chunk.closes = true;
  chunk.mark = log_.mark();
  chunk.passed_hold = has_reached(plan_.hold);
  if (chunk.passed_hold) plan_.hold.clear();
  chunk.passed_goal = plan_.hold.empty() && has_reached(plan_.goal);
}

void LogReader::offer(Chunk& chunk, const std::stop_token& stop) {
  if (stop.stop_requested()) return;
  is_window_open_ = !chunk.closes;
  std::unique_lock lock(inbox_.mutex_);
  inbox_.offered_.push_back(&chunk);
  inbox_.changed_.notify_all();
  const auto is_taken = [&] { return !std::ranges::contains(inbox_.offered_, &chunk); };
  while (!inbox_.changed_.wait_for(lock, stop, 1s, is_taken) && !stop.stop_requested()) {
    lock.unlock();
    log_.keep_alive();
    lock.lock();
  }
  last_offer_ = Clock::now();
}

void LogReader::acknowledge(const std::string& position) {
  const std::scoped_lock lock(inbox_.mutex_);
  acknowledged_ = position;
  has_acknowledgement_ = true;
}

void LogReader::pass_on_acknowledgement() {
  std::unique_lock lock(inbox_.mutex_);
  const std::string position = acknowledged_;
  has_acknowledgement_ = false;
  lock.unlock();
  log_.acknowledge(position);
}

void LogReader::finish() {
  thread_ = {};
  if (has_acknowledgement_ && !inbox_.failure_) pass_on_acknowledgement();
}

}  // namespace penstock::stream
