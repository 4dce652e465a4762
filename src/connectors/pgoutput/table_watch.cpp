#include "connectors/pgoutput/table_watch.h"

#include <fmt/format.h>
#include <algorithm>

#include "connectors/changes/patience.h"
#include "connectors/changes/schema_change.h"
#include "connectors/postgres/catalog.h"
#include "connectors/postgres/connector.h"
#include "connectors/postgres/types.h"

namespace penstock::pgoutput {
namespace {

using changes::cannot_follow;
using postgres::Wire;

bool keeps_values(const Field& before, const Field& after) {
  const auto family = [](const Field& field) {
    const Wire wire = postgres::wire_of(field);
    if (wire == Wire::int2 || wire == Wire::int4) return Wire::int8;
    return wire == Wire::varchar || wire == Wire::bpchar ? Wire::text : wire;
  };
  if (family(before) != family(after)) return false;
  // Nothing is known of how these types convert into each other.
  if (family(after) == Wire::other || family(after) == Wire::label || after.type.kind == Kind::vector)
    return before.native.name == after.native.name;
  return changes::keeps_values(before, after);
}

}  // namespace

TableWatch::TableWatch(postgres::Connection& connection, const Endpoint& endpoint, const SessionContext& context,
                       std::string publication, std::span<const Followed> tables, Context saved)
    : connection_(connection),
      watchdog_(context.watchdog),
      publication_(std::move(publication)),
      tables_(tables),
      known_{.system = saved.system},
      lookup_(connection.syntax(), [&endpoint, &context] { return postgres::open_source(endpoint, context); }) {
  const TableStates today = read_today();
  saved.tables.insert(today.begin(), today.end());
  for (size_t table = 0; table < tables.size(); ++table) {
    known_.tables[name(table)] = saved.tables[name(table)];
    if (!require_same_table(table, today).has_old_rows) state(table).has_old_rows = false;
  }
  context_text_ = known_.text();
}

const Field& TableWatch::field_of(ColumnType type) {
  if (!types_.contains(type)) types_[type] = postgres::describe_type(connection_, type.oid, type.modifier);
  return types_[type];
}

const TableState& TableWatch::require_same_table(size_t table, const TableStates& today) {
  const auto now = today.find(name(table));
  if (now == today.end()) throw changes::table_gone(name(table), "dropped or renamed");
  if (now->second.oid != state(table).oid)
    throw cannot_follow(name(table), "the table was replaced by another, which may hold other rows");
  if (!now->second.is_published || now->second.membership != state(table).membership)
    throw cannot_follow(name(table), "the table was taken out of the publication " + publication_);
  return now->second;
}

// An ALTER TABLE that computes values gives every part a new file, and every row its own transaction. VACUUM FULL and
// CLUSTER leave the rows theirs, so one row from before the last look clears the table.
bool TableWatch::may_be_rewritten(size_t table, const TableState& today) {
  constexpr int kRowsToTry = 100'000;
  const TableState& before = state(table);
  if (std::ranges::any_of(before.files, [&](uint32_t file) { return today.files.contains(file); })) return false;
  return connection_
      .query(fmt::format("SELECT 1 FROM (SELECT xmin FROM {} LIMIT {}) r WHERE age(xmin) > age('{}'::xid) LIMIT 1",
                         connection_.syntax().name(name(table)), kRowsToTry, before.horizon))
      .empty();
}

void TableWatch::require_same_columns(size_t table, const TableState& today) {
  const TableState& before = state(table);
  for (const Field& field : tables_[table].fields) {
    const auto was = before.columns.find(field.name), is = today.columns.find(field.name);
    if (is == today.columns.end()) throw changes::column_gone(name(table), field.name);
    if (was == before.columns.end()) continue;
    if (was->second.number != is->second.number) throw changes::column_gone(name(table), field.name);
    if (was->second.type != is->second.type) {
      Field after = field_of(is->second.type);
      after.name = field.name;
      if (!keeps_values(field_of(was->second.type), after))
        throw changes::column_retyped(name(table), field_of(was->second.type), after);
    }
    if (!std::ranges::includes(is->second.labels, was->second.labels)) {
      throw cannot_follow(name(table), "a label of the column's enum was renamed, and the log does not tell its rows")
          .column(field.name);
    }
    // Nothing tells whether an ALTER had a USING, so a rewrite to a wider type is as doubtful as any.
    if (was->second.altered_by != is->second.altered_by && may_be_rewritten(table, today)) {
      throw cannot_follow(name(table),
                          "the column was altered and the table rewritten, which may have changed its values "
                          "without logging them")
          .column(field.name);
    }
  }
  if (today.key != before.key) throw changes::key_changed(name(table));
}

void TableWatch::add_partition(size_t table, uint32_t oid) {
  // A table that was created with its link to the parent had no rows before that transaction, and in it only those of
  // earlier commands. Any other may have had rows since ever.
  const TextRows links = connection_.query(fmt::format(
      "WITH RECURSIVE up AS (SELECT {0}::oid AS child UNION SELECT inhparent FROM up JOIN pg_inherits ON inhrelid = "
      "child "
      "AND inhparent <> {1}) SELECT {0}::regclass, i.xmin, i.cmin, i.xmin = t.xmin FROM up JOIN pg_inherits i ON "
      "inhrelid = child, pg_type t WHERE typrelid = {0} ORDER BY age(i.xmin) LIMIT 1",
      oid, state(table).oid));
  for (const TextRow& link : links) {
    const bool readable = connection_.value(fmt::format("SELECT has_table_privilege({}, 'SELECT')", oid)) == "t";
    const std::string older = link[3] == "t" ? "" : fmt::format("age(xmin) > age('{}'::xid) OR ", *link[1]);
    const std::string rows =
        fmt::format("SELECT 1 FROM {} WHERE tableoid = {} AND ({}xmin = '{}'::xid AND cmin::text::int8 < {}) LIMIT 1",
                    readable ? *link[0] : connection_.syntax().name(name(table)), oid, older, *link[1], *link[2]);
    if (!connection_.query(rows).empty())
      throw cannot_follow(
          name(table), fmt::format("the partition {} was attached with rows, which the log does not tell", *link[0]));
  }
  state(table).parts.insert(oid);
}

std::vector<size_t> TableWatch::look() {
  const TableStates today = read_today();
  std::vector<size_t> widened;
  for (size_t table = 0; table < tables_.size(); ++table) {
    const TableState& now = require_same_table(table, today);
    require_same_columns(table, now);
    if (!std::ranges::includes(now.parts, state(table).parts))
      throw cannot_follow(name(table), "a partition was dropped or detached, and the log does not tell its rows");
    for (const uint32_t oid : now.parts) {
      if (!state(table).parts.contains(oid)) add_partition(table, oid);
    }
    bool is_wider = false;
    for (const auto& [column, unused] : now.columns)
      is_wider |= !changes::is_described(tables_[table], column) && announced_.emplace(table, column).second;
    if (is_wider) widened.push_back(table);
    state(table).columns = now.columns;
    state(table).files = now.files;
    state(table).horizon = now.horizon;
  }
  context_text_ = known_.text();
  has_seen_new_column_ = false;
  return widened;
}

std::optional<size_t> TableWatch::admit(const Relation& relation) {
  const auto find_in = [&](const TableStates& states) -> std::optional<size_t> {
    for (size_t table = 0; table < tables_.size(); ++table) {
      const auto found = states.find(name(table));
      if (found != states.end() && found->second.parts.contains(relation.oid)) return table;
    }
    return std::nullopt;
  };
  std::optional<size_t> table = find_in(known_.tables);
  if (!table) {
    const TableStates today = read_today();
    if (table = find_in(today); !table) return std::nullopt;
    require_same_table(*table, today);
    add_partition(*table, relation.oid);
    context_text_ = known_.text();
  }

  // The catalog is asked only if the log shows a difference. A partition may order its columns in its own way.
  const auto& known = state(*table).columns;
  bool differs = relation.columns.size() != known.size();
  bool shows_key = true;
  int64_t last_number = 0;
  for (const Relation::Column& column : relation.columns) {
    const auto was = known.find(column.name);
    differs |= was == known.end() || was->second.type != column.type ||
               std::exchange(last_number, was->second.number) > was->second.number;
    shows_key &= column.identifies == std::ranges::contains(tables_[*table].table.key, column.name);
    has_seen_new_column_ |= !changes::is_described(tables_[*table], column.name);
  }
  if (!differs && shows_key) return table;
  const TableStates today = read_states(connection_, publication_, tables_.subspan(*table, 1));
  const TableState& now = require_same_table(*table, today);
  if (differs) require_same_columns(*table, now);
  if (now.key != state(*table).key) throw changes::key_changed(name(*table));
  return table;
}

Field TableWatch::logged_as(size_t table, const Field& wanted, ColumnType type) {
  const Field& logged = field_of(type);
  if (keeps_values(logged, wanted)) return logged;
  throw changes::outgrown(tables_[table], wanted, logged, postgres::describe(connection_, {&name(table), 1}));
}

Error TableWatch::lacks_old_row(size_t table) {
  if (has_old_rows(table) && !require_same_table(table, read_today()).has_old_rows)
    return Error(ErrorKind::transient, "the table's replica identity is no longer FULL").table(name(table).display());
  return cannot_follow(name(table),
                       "a change in the log does not tell the old row, as the replica identity was changed");
}

// A transaction is in the log a moment before others can see it, or for as long as it waits for a standby.
bool TableWatch::can_see(uint32_t transaction) {
  const auto is_in_snapshot = [&] {
    return first_unseen_ && static_cast<int32_t>(transaction - *first_unseen_) < 0 &&
           !unfinished_.contains(transaction);
  };
  if (is_in_snapshot()) return true;
  const std::string snapshot = connection_.value("SELECT txid_current_snapshot()");
  const auto parts = split(snapshot, ':');
  first_unseen_ = static_cast<uint32_t>(to_integer(parts.at(1)));
  unfinished_.clear();
  for (const std::string_view id : split(parts.at(2), ',')) unfinished_.insert(static_cast<uint32_t>(to_integer(id)));
  return is_in_snapshot();
}

bool TableWatch::look_up(uint32_t transaction, size_t table, std::span<const size_t> missing, Batch& batch) {
  if (!changes::wait_until(watchdog_.timeout(), [&] { return can_see(transaction); }))
    throw Error(ErrorKind::contention, "timed out waiting for a transaction in the log to become visible");
  return lookup_.complete(tables_[table], missing, batch);
}

}  // namespace penstock::pgoutput
