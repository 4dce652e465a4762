#include "connectors/pgoutput/decoder.h"

#include <algorithm>
#include <map>

#include "connectors/changes/pending.h"
#include "connectors/changes/row_lookup.h"
#include "connectors/changes/schema_change.h"
#include "connectors/pgoutput/text_values.h"
#include "connectors/postgres/numeric.h"
#include "connectors/postgres/types.h"

namespace penstock::pgoutput {

using changes::cannot_follow;
using changes::Cursor;
using changes::malformed;

std::optional<LogEvent> Decoder::take(std::string_view message, std::span<Batch> batches) {
  Cursor in(message);
  switch (const auto kind = static_cast<char>(in.byte())) {
    case 'B':
      in.take(8);
      time_ = static_cast<int64_t>(in.big(8));
      transaction_ = in.big(4);
      in_transaction_ = true;
      break;
    case 'C':
      in.take(9);  // flags, and where the commit's record starts
      position_ = std::max(position_, in.big(8));
      in_transaction_ = false;
      return LogEvent{.kind = LogEvent::Kind::commit, .time = time_};
    case 'I':
    case 'U':
    case 'D':
      return take_change(kind, in, batches);
    case 'R':
      take_relation(in);
      break;
    case 'T':
      take_truncate(in);
      break;
    case 'O':  // where a replicated transaction came from
    case 'Y':  // the name of a type
      break;
    default:
      malformed();
  }
  return std::nullopt;
}

std::optional<LogEvent> Decoder::take_truncation() {
  if (truncated_.empty()) return std::nullopt;
  return changes::take_last(truncated_);
}

bool Decoder::take_progress(Lsn sent) {
  if (in_transaction_ || sent <= position_) return false;
  position_ = sent;
  return true;
}

void Decoder::take_relation(Cursor in) {
  Relation relation{.oid = static_cast<uint32_t>(in.big(4))};
  in.until_nul();  // its schema and name, which may have changed since
  in.until_nul();
  in.take(1);
  for (uint64_t left = in.big(2); left > 0; --left) {
    Relation::Column& column = relation.columns.emplace_back();
    column.identifies = (in.byte() & 1) != 0;
    column.name = in.until_nul();
    column.type = {.oid = static_cast<uint32_t>(in.big(4)), .modifier = static_cast<int>(in.big(4))};
  }
  Plan& plan = plans_[relation.oid] = {.table = inquiries_.admit(relation), .width = relation.columns.size()};
  if (!plan.table) return;
  const Followed& followed = tables_[*plan.table];
  plan.has_old_rows = inquiries_.has_old_rows(*plan.table);
  for (const Field& field : followed.fields) {
    Cell& cell = plan.cells.emplace_back();
    cell.is_key = std::ranges::contains(followed.table.key, field.name);
    const auto column = std::ranges::find(relation.columns, field.name, &Relation::Column::name);
    if (column == relation.columns.end()) {
      if (cell.is_key) throw changes::key_changed(followed.table.name);
      continue;
    }
    if (cell.is_key && !column->identifies) plan.identifies_rows = false;
    cell.place = column - relation.columns.begin();
    const Field logged = inquiries_.logged_as(*plan.table, field, column->type);
    // A numeric has one form on the wire, and is stored by the size that its field has.
    const Field& model = postgres::wire_of(field) == postgres::Wire::numeric ? field : logged;
    cell.from_text = text_decoder(model);
    cell.from_binary = postgres::binary_decoder(model);
  }
}

const Decoder::Plan& Decoder::plan_of(uint64_t oid) const {
  const auto found = plans_.find(oid);
  if (found == plans_.end()) malformed();
  return found->second;
}

void Decoder::take_truncate(Cursor in) {
  std::map<size_t, size_t> partitions;
  uint64_t left = in.big(4);
  for (in.take(1); left > 0; --left) {
    if (const auto table = plan_of(in.big(4)).table) ++partitions[*table];
  }
  for (const auto [table, count] : partitions) {
    if (count < inquiries_.count_partitions(table))
      throw cannot_follow(tables_[table].table.name, "a partition was truncated, and the log does not tell its rows");
    truncated_.push_back({.kind = LogEvent::Kind::truncate, .table = table, .time = time_});
  }
}

void Decoder::read_tuple(Cursor& in, size_t width, Tuple& tuple) {
  if (in.big(2) != width) malformed();
  tuple.resize(width);
  for (Value& value : tuple) {
    value.form = static_cast<char>(in.byte());
    if (value.form == 't' || value.form == 'b') {
      value.bytes = in.take(postgres::load_big<uint32_t>(in.take(4).data()));
    } else if (value.form != 'n' && value.form != 'u') {
      malformed();
    }
  }
}

std::optional<LogEvent> Decoder::take_change(char kind, Cursor in, std::span<Batch> batches) {
  const Plan& plan = plan_of(in.big(4));
  if (!plan.table) return std::nullopt;
  // 'O' is a whole old row, and 'K' its key. An update that keeps its key may have neither.
  const auto first = static_cast<char>(in.byte());
  old_.clear();
  if (first != 'N') read_tuple(in, plan.width, old_);
  if (kind == 'D' ? first == 'N' : first != 'N' && in.byte() != 'N') malformed();
  if (kind != 'D') read_tuple(in, plan.width, new_);

  Batch& batch = batches[*plan.table];
  batch.changes.resize(batch.rows, Change::insert);
  batch.grow(2);
  if (kind != 'I') {
    if (!plan.identifies_rows || (plan.has_old_rows && first != 'O')) throw inquiries_.lacks_old_row(*plan.table);
    add_old_row(plan, first == 'N' ? new_ : old_, kind == 'D' ? Change::remove : Change::before_update, batch);
  }
  if (kind != 'D') add_new_row(plan, kind == 'I' ? Change::insert : Change::after_update, batch);
  return LogEvent{.kind = LogEvent::Kind::rows, .table = *plan.table, .time = time_};
}

void Decoder::set(const Plan& plan, size_t index, const Value& value, Batch& batch) const {
  Column& column = batch.columns[index];
  if (value.form == 'n') return column.set_null(batch.rows);
  const Followed& followed = tables_[*plan.table];
  const Cell& cell = plan.cells[index];
  const auto decode = value.form == 't' ? cell.from_text : cell.from_binary;
  if (value.form != 'u' && decode(value.bytes, followed.fields[index].type, column, batch.rows)) [[likely]]
    return;
  throw cannot_follow(followed.table.name, "a value in the log cannot be read").column(followed.fields[index].name);
}

void Decoder::add_old_row(const Plan& plan, const Tuple& tuple, Change change, Batch& batch) {
  for (size_t index = 0; index < plan.cells.size(); ++index) {
    const Cell& cell = plan.cells[index];
    if (cell.place && (cell.is_key || plan.has_old_rows)) {
      set(plan, index, tuple[*cell.place], batch);
    } else {
      batch.columns[index].set_null(batch.rows);
    }
  }
  changes::add_row(batch, change);
}

void Decoder::add_new_row(const Plan& plan, Change change, Batch& batch) {
  const Followed& followed = tables_[*plan.table];
  missing_.clear();
  for (size_t index = 0; index < plan.cells.size(); ++index) {
    const Cell& cell = plan.cells[index];
    if (cell.place && new_[*cell.place].form != 'u') [[likely]] {
      set(plan, index, new_[*cell.place], batch);
    } else if (cell.place && !old_.empty() && old_[*cell.place].form != 'n') {
      set(plan, index, old_[*cell.place], batch);
    } else if (cell.is_key) {
      malformed();
    } else {
      missing_.push_back(index);
      if (cell.place) batch.faults.push_back({batch.rows, followed.fields[index].name, std::string(kUnchangedValue)});
    }
  }
  if (!missing_.empty() && !inquiries_.look_up(transaction_, *plan.table, missing_, batch))
    changes::note_gone(followed, missing_, batch);
  changes::add_row(batch, change);
}

}  // namespace penstock::pgoutput
