#include <fmt/format.h>
#include <algorithm>

#include "connectors/changes/pending.h"
#include "connectors/changes/schema_change.h"
#include "connectors/pgoutput/connector.h"
#include "connectors/pgoutput/feed.h"
#include "connectors/pgoutput/publication.h"
#include "connectors/pgoutput/slot.h"
#include "connectors/pgoutput/table_watch.h"
#include "connectors/postgres/catalog.h"
#include "connectors/postgres/connector.h"
#include "connectors/postgres/types.h"

namespace penstock::pgoutput {
namespace {

using changes::Clock;

constexpr std::chrono::seconds kBetweenLooks{1};
constexpr int kBinaryValuesSince = 140000;

bool has_binary_codecs(const Followed& followed) {
  return std::ranges::none_of(followed.fields,
                              [](const Field& field) { return postgres::wire_of(field) == postgres::Wire::other; });
}

class LogicalLog : public ChangeLog {
 public:
  LogicalLog(const Endpoint& endpoint, const SessionContext& context, const std::string& stream)
      : endpoint_(endpoint),
        context_(context),
        name_("penstock_" + stream),
        connection_(endpoint, context, postgres::Connection::Role::writer),
        publication_(connection_, name_),
        slot_(connection_, name_) {
    connection_.run_script("SET synchronous_commit = local");
  }

  std::vector<Error> check(std::span<const Followed> tables) override {
    std::vector<Error> obstacles = slot_.find_obstacles(endpoint_, context_);
    obstacles.append_range(publication_.find_obstacles(tables));
    return obstacles;
  }

  bool has_old_rows(const Table& table) override {
    const Followed followed{.table = {.name = table.name}};
    return read_states(connection_, name_, {&followed, 1})[table.name].has_old_rows;
  }

  bool defers_key(const Table& table) override {
    return connection_.value("SELECT condeferrable FROM pg_constraint WHERE contype = 'p' AND conrelid = " +
                             postgres::regclass(connection_.syntax(), table.name)) == "t";
  }

  LogMark prepare(std::span<const Followed> tables) override {
    slot_.lock();
    // Decoding looks the publication up as of each change, so it has to be older than the slot.
    const bool has_gained = publication_.publish(tables);
    const bool is_new = !slot_.position();
    if (is_new) slot_.create();
    before_copy_ = read_states(connection_, name_, tables);
    for (const Followed& followed : tables) followed_columns_[followed.table.name] = names_of(followed.fields);
    const Context context{system(), before_copy_};
    publication_.wait_for_writers(tables, has_gained || is_new, context_.watchdog);
    return {lsn_text(slot_.position().value_or(0)), context.text()};
  }

  // They are about to be copied, and a rewrite from now on must be seen whatever crashes.
  std::string extend(const std::string& context) override {
    Context saved = Context::parse(context);
    const std::string own_system = system();
    if (!saved.system.empty() && saved.system != own_system) return context;  // start() refuses it
    Context extended{own_system, before_copy_};
    for (auto& [name, table] : extended.tables) {
      const auto known = saved.tables.find(name);
      if (known == saved.tables.end()) continue;
      for (const std::string& column : followed_columns_[name])
        known->second.columns.insert(table.columns.extract(column));
      table = std::move(known->second);
    }
    return extended.text();
  }

  std::string end_position() override {
    // Only what is flushed is sent, and a commit need not have waited for that. One of our own flushes all before it.
    const std::string end = connection_.value(
        "SELECT CASE WHEN pg_current_wal_insert_lsn() <= pg_current_wal_flush_lsn() THEN pg_current_wal_flush_lsn() "
        "ELSE pg_logical_emit_message(true, 'penstock', '') END");
    look_at_ = std::min(look_at_, parse_lsn(end));
    return end;
  }

  void start(std::span<const Followed> tables, const LogMark& from) override {
    feed_.reset();
    closing_.clear();
    const Lsn position = parse_lsn(from.position);
    Context saved = Context::parse(from.context);
    const std::string own_system = system();
    if (position > flushed() || (!saved.system.empty() && saved.system != own_system)) {
      slot_.drop_if_new();
      throw Error(ErrorKind::failed, "the server's log has never had the position " + from.position)
          .hint(std::string("connect to the same server as before, or ") + changes::kCopyAgainHint);
    }
    slot_.take_over(position);
    saved.system = own_system;
    watch_.emplace(connection_, endpoint_, context_, name_, tables, std::move(saved));
    decoder_.emplace(tables, position, *watch_);
    look_at_ = std::min(look_at_, flushed());
    feed_.emplace(endpoint_, context_, [this](int pid) { return is_decoding(pid); });
    // One type without a codec of ours makes it text for all: the server has one switch.
    feed_->start(name_, position,
                 connection_.version() >= kBinaryValuesSince && std::ranges::all_of(tables, has_binary_codecs));
  }

  LogEvent next(std::span<Batch> batches, std::chrono::milliseconds wait) override {
    std::optional<Clock::time_point> deadline;
    while (true) {
      if (closing_.empty() && !decoder_->in_transaction()) between_transactions();
      if (!closing_.empty()) return changes::take_last(closing_);
      if (const auto truncation = decoder_->take_truncation()) return *truncation;
      if (const auto message = feed_->next(); !message) {
        if (!deadline) deadline = Clock::now() + wait;
        if (!feed_->wait(*deadline)) return {};
      } else if (!message->body.empty()) {
        if (const auto event = decoder_->take(message->body, batches)) return *event;
      } else if (decoder_->take_progress(message->sent)) {
        return {.kind = LogEvent::Kind::commit};
      }
    }
  }

  [[nodiscard]] LogMark mark() const override { return {lsn_text(decoder_->position()), watch_->context()}; }

  [[nodiscard]] bool has_reached(const std::string& position) const override {
    const Lsn goal = parse_lsn(position);
    return decoder_->position() >= goal && look_at_ > goal;
  }

  void acknowledge(const std::string& position) override {
    if (feed_) feed_->acknowledge(parse_lsn(position));
  }

  void keep_alive() override {
    if (feed_) feed_->report_if_due(Clock::now());
  }

  void drop() override {
    slot_.lock();
    feed_.reset();
    slot_.drop();
    publication_.drop();
  }

 private:
  static constexpr Lsn kNever = UINT64_MAX;

  std::string system() { return connection_.value("SELECT system_identifier FROM pg_control_system()"); }
  Lsn flushed() { return parse_lsn(connection_.value("SELECT pg_current_wal_flush_lsn()")); }

  bool is_decoding(int pid) {
    return !connection_
                .query(fmt::format("SELECT 1 FROM pg_stat_activity WHERE pid = {} AND "
                                   "coalesce(wait_event_type, '') NOT IN ('Client', 'Activity')",
                                   pid))
                .empty();
  }

  // The catalog is looked at when the stream has come to where the log ended a moment before. So the changes that came
  // before an ALTER are applied before the stream stops for it.
  void between_transactions() {
    const auto now = Clock::now();
    const Lsn position = decoder_->position();
    feed_->report_if_due(now);
    if (look_at_ == kNever && position != looked_at_ && now >= next_look_) look_at_ = flushed();
    if (position < look_at_ && !watch_->has_seen_new_column()) return;

    const std::vector<size_t> widened = watch_->look();
    closing_.push_back({.kind = LogEvent::Kind::commit});
    for (const size_t table : widened) closing_.push_back({.kind = LogEvent::Kind::widened, .table = table});
    looked_at_ = position;
    if (position >= look_at_) look_at_ = kNever;
    constexpr int kRestPerLook = 50;  // keeps thousands of tables from taking much of the time
    next_look_ = Clock::now() + std::max<Clock::duration>(kBetweenLooks, kRestPerLook * (Clock::now() - now));
  }

  Endpoint endpoint_;
  const SessionContext& context_;
  std::string name_;
  postgres::Connection connection_;
  Publication publication_;
  Slot slot_;
  TableStates before_copy_;
  std::map<TableName, Names> followed_columns_;
  std::optional<TableWatch> watch_;
  std::optional<Decoder> decoder_;
  std::optional<Feed> feed_;

  Lsn look_at_ = kNever, looked_at_ = 0;
  Clock::time_point next_look_;
  std::vector<LogEvent> closing_;  // what a look has found, the last first
};

}  // namespace

std::unique_ptr<Source> open_source(const Endpoint& endpoint, const SessionContext& context) {
  return postgres::open_source_with_log(endpoint, context, [endpoint, &context](const std::string& stream) {
    return std::make_unique<LogicalLog>(endpoint, context, stream);
  });
}

}  // namespace penstock::pgoutput
