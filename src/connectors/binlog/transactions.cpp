#include "connectors/binlog/transactions.h"

#include <fmt/format.h>
#include <algorithm>
#include <bit>
#include <ranges>

#include "connectors/binlog/compression.h"
#include "connectors/binlog/tokens.h"
#include "connectors/changes/schema_change.h"
#include "core/calendar.h"
#include "core/strings.h"

namespace penstock::binlog {
namespace {

constexpr size_t kUuidSize = 16;

int64_t instant_of(uint64_t unix_micros) {
  constexpr uint64_t kTimeBits = (uint64_t{1} << 55) - 1;  // the next bit says that another time follows
  return static_cast<int64_t>(unix_micros & kTimeBits) + kUnixEpochDays * kMicrosPerDay;
}

// In MySQL's newer events, the ones at the low end of an integer count the bytes that follow.
uint64_t take_varying(Cursor& in) {
  const uint8_t first = in.byte();
  const int more = std::countr_one(first);
  return more == 8 ? in.little(8) : (in.little(more) << 8 | first) >> (more + 1);
}

void read_tagged_gtid(Cursor in, Gtid& gtid, int64_t& time) {
  enum Field : uint8_t { uuid = 1, number = 2, tag = 3, commit_time = 6 };
  for (int i = 0; i < 3; ++i) take_varying(in);  // a version, a size, and the last field that matters
  for (uint64_t field = 0; field < commit_time && !in.done();) {
    field = take_varying(in);
    if (field == uuid) {
      for (size_t i = 0; i < kUuidSize; ++i) gtid.source += static_cast<char>(take_varying(in));
      continue;
    }
    const uint64_t value = take_varying(in);
    if (field == number) gtid.number = value >> 1;
    if (field == tag) gtid.source += in.take(value);
    if (field == commit_time) time = instant_of(value);
  }
  if (gtid.source.size() < kUuidSize) malformed();
}

Error broken_log(const std::string& what) { return Error(ErrorKind::failed, what).hint(changes::kCopyAgainHint); }

}  // namespace

bool Transactions::take(std::string_view bytes) {
  Event event = Event::read(bytes, false);
  if (event.type == EventType::heartbeat || event.type == EventType::heartbeat_v2) return false;
  if (event.type == EventType::format_description) {
    // It ends in the kind of checksum that its file has, and room for one.
    if (event.body.size() <= Event::kChecksumSize) malformed();
    has_checksums_ = event.body[event.body.size() - Event::kChecksumSize - 1] == 1;
    file_ = {here_.file, event.seconds};
  } else if (has_checksums_) {
    event = Event::read(bytes, true);
  }
  if (event.end != 0 && (event.flags & Event::kArtificial) == 0)
    here_.offset += static_cast<uint32_t>(event.end - here_.offset);

  bool ended = false;
  if (event.type == EventType::compressed_transaction) {
    event.verify();
    unpack_transaction(event.body, [&](std::string_view inner) { ended = take_event(Event::read(inner, false)); });
  } else {
    ended = take_event(event);
  }
  // An offset past 4 GB cannot be asked for, so its file is sent from the start.
  if (ended && !position_.gtids && !position_.place.is_before(here_)) held_.clear();
  return ended;
}

void Transactions::settle() {
  if (position_.gtids) position_.gtids->add(gtid_);
  if (position_.gtids || position_.place.is_before(here_)) position_.place = here_;
  gtid_.number = 0;
  open_ = grouped_ = false;
  held_.clear();
}

bool Transactions::take_event(const Event& event) {
  using enum EventType;
  switch (event.type) {
    case gtid:
    case anonymous_gtid:
    case tagged_gtid:
      take_mysql_gtid(event);
      return false;
    case domain_gtid:
      take_mariadb_gtid(event);
      return false;
    case query:
    case compressed_query:
    case execute_load:
      return take_query(event);
    case table_map:
      take_table_map(event);
      return false;
    case write_rows_v1:
    case update_rows_v1:
    case delete_rows_v1:
    case write_rows:
    case update_rows:
    case delete_rows:
    case partial_update_rows:
    case compressed_write_rows:
    case compressed_update_rows:
    case compressed_delete_rows:
      take_rows(event);
      return false;
    case xa_prepare:
      take_prepare(event);
      return true;
    case xid:
      return true;
    case rotate: {
      Cursor in(event.body);
      here_.offset = in.little(8);
      here_.file = in.rest();
      begin(event);  // a file ends inside a transaction only if a crash kept that from committing
      return true;
    }
    case incident:
      throw broken_log("the server reports that it could not write some changes to the binlog");
    case stop:
    case int_variable:
    case append_block:
    case delete_file:
    case random_seed:
    case user_variable:
    case format_description:
    case begin_load:
    case ignorable:
    case rows_query:
    case previous_gtids:
    case transaction_context:
    case view_change:
    case annotate_rows:
    case checkpoint:
    case gtid_list:
    case start_encryption:
      break;
    default:
      if ((event.flags & Event::kIgnorable) == 0)
        throw broken_log(fmt::format("the binlog holds an event of the unknown type {}", static_cast<int>(event.type)));
  }
  if (!open_) time_ = 0;
  return !open_;
}

void Transactions::begin(const Event& event) {
  open_ = true;
  grouped_ = unfinished_ = false;
  gtid_.source.clear();
  gtid_.number = 0;
  time_ = event.type == EventType::rotate ? 0 : instant_of(event.seconds * kMicrosPerSecond);
  held_.clear();
  tables_.clear();
  savepoints_.clear();
}

void Transactions::take_mysql_gtid(const Event& event) {
  constexpr size_t kClockSize = 17, kTimeSize = 7;
  begin(event);
  Cursor in(event.body);
  if (event.type == EventType::tagged_gtid) return read_tagged_gtid(in, gtid_, time_);
  in.take(1);
  gtid_.source = in.take(kUuidSize);
  gtid_.number = in.little(8);
  if (in.rest().size() >= kClockSize + kTimeSize)
    time_ = instant_of(little_endian(in.rest().substr(kClockSize, kTimeSize)));
}

void Transactions::take_mariadb_gtid(const Event& event) {
  constexpr uint8_t kStandalone = 1, kHasCommitId = 2, kHasXid = 64 | 128;
  constexpr uint8_t kAlterStarts = 2, kAlterFailed = 8;
  begin(event);
  Cursor in(event.body);
  gtid_.number = in.little(8);
  gtid_.domain = in.little(4);
  gtid_.server = event.server_id;
  const uint8_t flags = in.byte();
  grouped_ = (flags & kStandalone) == 0;
  if ((flags & kHasCommitId) != 0) in.take(8);
  unfinished_ = (flags & kHasXid) == 0 && !in.done() && (in.byte() & (kAlterStarts | kAlterFailed)) != 0;
}

bool Transactions::take_query(const Event& event) {
  constexpr std::string_view kCommit = "XA COMMIT ", kRollback = "XA ROLLBACK ";
  if (!open_) begin(event);
  // The server writes these statements itself, always alike.
  const Query query = Query::read(event.type, event.body, scratch_);
  const std::string_view text = query.text;
  if (text == "BEGIN" || text.starts_with("XA START ")) {
    grouped_ = true;
  } else if (text == "COMMIT" || text == "ROLLBACK") {
    if (text == "ROLLBACK") held_.clear();
    return true;
  } else if (text.starts_with(kCommit) || text.starts_with(kRollback)) {
    take_outcome(text.substr(text.starts_with(kCommit) ? kCommit.size() : kRollback.size()), text.starts_with(kCommit));
    return true;
  } else if (text.starts_with("SAVEPOINT ") || text.starts_with("ROLLBACK TO ")) {
    take_savepoint(query);
  } else if (!unfinished_ && !text.starts_with("XA END ")) {
    hold(event);
  }
  return !grouped_;
}

void Transactions::take_savepoint(const Query& query) {
  Tokens tokens(query.text, {.sql_mode = query.sql_mode});
  const bool is_new = tokens.take("SAVEPOINT");
  tokens.take("ROLLBACK", "TO");
  std::string name = lower(tokens.text());
  const auto known = std::ranges::find(savepoints_, name, [](const auto& entry) { return entry.first; });
  if (is_new) {
    if (known != savepoints_.end()) savepoints_.erase(known);
    savepoints_.emplace_back(std::move(name), held_.savepoint());
  } else if (known != savepoints_.end()) {
    held_.roll_back_to(known->second);
    savepoints_.erase(known + 1, savepoints_.end());
  } else {
    // A savepoint that was set before anything had been written is not logged.
    held_.clear();
    savepoints_.clear();
  }
}

void Transactions::take_outcome(std::string_view xid, bool committed) {
  const std::string key = lower(xid);
  if (committed && find_prepared_ && !prepared_.contains(key)) prepared_.merge(find_prepared_(key, here_));
  auto prepared = prepared_.extract(key);
  if (prepared && committed) held_ = std::move(prepared.mapped());
}

void Transactions::take_prepare(const Event& event) {
  Cursor in(event.body);
  const bool commits_too = in.byte() != 0;
  if (commits_too) return;
  const auto format = static_cast<int32_t>(in.little(4));
  const uint64_t global_size = in.little(4), branch_size = in.little(4);
  const std::string_view global = in.take(global_size), branch = in.take(branch_size);
  prepared_[fmt::format("x'{}',x'{}',{}", to_hex(global), to_hex(branch), format)] = std::exchange(held_, {});
}

void Transactions::take_table_map(const Event& event) {
  if (!grouped_) {
    throw Error(ErrorKind::failed, "the position lies inside a transaction")
        .hint("start where SHOW BINLOG EVENTS has a Gtid or Anonymous_Gtid event");
  }
  const TableMap map = TableMap::read(event.body);
  const auto table = find_table_(map.space, map.name);
  std::erase_if(tables_, [&](const auto& entry) { return entry.first == map.id; });
  tables_.emplace_back(map.id, table);
  if (table) hold(event, *table);
}

void Transactions::take_rows(const Event& event) {
  constexpr uint64_t kNoTable = 0xFFFFFF;  // of an event without rows that only ends a statement
  const uint64_t id = Cursor(event.body).little(kTableIdSize);
  for (const auto& [known, table] : std::views::reverse(tables_)) {
    if (known != id) continue;
    if (table) hold(event, *table);
    return;
  }
  if ((id & kNoTable) != kNoTable) malformed();
}

void Transactions::hold(const Event& event, size_t table) {
  event.verify();
  held_.add({event.type, static_cast<uint32_t>(table), event.body});
}

}  // namespace penstock::binlog
