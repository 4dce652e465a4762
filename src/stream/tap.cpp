#include "stream/tap.h"

#include "core/left_out.h"
#include "core/row_bytes.h"
#include "core/strings.h"
#include "transforms/shapes.h"

namespace penstock::stream {

Tap::Tap(const Context& context, Input& source, size_t source_piece, TableRecord& its_record, bool is_fresh)
    : input(source),
      piece(source_piece),
      record(its_record),
      id(hash_bytes(name_of(source.step, source.pieces[source_piece]))),
      is_new(is_fresh),
      shape(source.feed({source_piece}).shape),
      context_(context),
      label_(source.pieces[source_piece].label),
      columns_(first_columns(scan().fields.size())),
      key_(scan().fields, transforms::find_fields(scan().fields, scan().table.key)),
      prefix_(key_prefix("mirror " + name_of(source.step, source.pieces[source_piece]))),
      cursor_key_(key_prefix("cursor " + name_of(source.step, source.pieces[source_piece]))),
      emitter_(context, shape.fields, exit) {}

std::string Tap::name_of(const std::string& step, const Origin::Piece& piece) {
  return step + "/" + piece.scan.table.name.display();
}

void Tap::apply(const Followed& followed, const Batch& changes, size_t begin, size_t end) {
  Batch batch;
  batch.reset(shape.fields, {.rows = end - begin});
  batch.rows = end - begin;
  for (const size_t column : columns_) {
    const size_t source = require_field(followed.fields, shape.fields[column].name, "the log");
    batch.columns[column].copy_rows(0, changes.columns[source], begin, end);
  }
  for (size_t row = 0; row < batch.rows && label_; ++row) batch.columns.back().set_bytes(row, *label_);
  batch.changes.assign_range(std::span(changes.changes).subspan(begin, batch.rows));
  Progress& progress = context_.attempt.run.progress;
  progress.rows_read += static_cast<int64_t>(batch.rows) - std::ranges::count(batch.changes, Change::before_update);
  progress.bytes_read += static_cast<int64_t>(batch.bytes(0, batch.rows));

  const auto first =
      std::ranges::partition_point(changes.faults, [&](const Fault& fault) { return fault.row < begin; });
  for (auto fault = first; fault != changes.faults.end() && fault->row < end; ++fault) {
    // A target or a mirror finds the row to remove by its key. A step never got a row that has a fault.
    const bool matters = (record.sheds_mirror && !is_mirrored) || !is_removal(changes.changes[fault->row]) ||
                         std::ranges::contains(shape.key, fault->column);
    if (matters && find_field(shape.fields, fault->column))
      batch.faults.push_back({fault->row - begin, fault->column, fault->reason});
  }
  unchanged_.clear();
  if (!batch.faults.empty()) settle_faults(batch);
  is_mirrored ? pass_through_mirror(batch) : exit.send(batch);
}

// Takes out the bad rows, and those that lack a value because they have gone since. The change that took such a row
// away is later in the log, so until then its old version stays, unless it had another key.
void Tap::settle_faults(Batch& batch) {
  const bool mirror_knows = is_mirrored && record.phase == Phase::live;
  std::set<std::pair<size_t, size_t>> unchanged;
  std::vector<bool> is_dropped(batch.rows), is_bad(batch.rows);
  for (const Fault& fault : batch.faults) {
    const std::pair cell(fault.row, *find_field(shape.fields, fault.column));
    if (fault.reason == kUnchangedValue && mirror_knows) unchanged.insert(cell);
    if (fault.reason == kUnchangedValue || unchanged.contains(cell)) continue;
    is_dropped[fault.row] = true;
    if (fault.reason != kRowHasGone) {
      if (!is_bad[fault.row] && !is_removal(batch.changes[fault.row]))
        context_.attempt.run.rejects.add({.step = input.step, .table = shape.name.display(), .shape = shape}, batch,
                                         fault);
      is_bad[fault.row] = true;
    } else if (batch.changes[fault.row] == Change::after_update && (is_mirrored || !record.has_old_rows)) {
      std::string before, after;
      key_.append(batch, fault.row - 1, before);
      key_.append(batch, fault.row, after);
      is_dropped[fault.row - 1] = before == after;
    }
  }
  std::vector<uint32_t> kept;
  for (uint32_t row = 0; row < batch.rows; ++row) {
    if (is_dropped[row]) continue;
    for (auto cell = unchanged.lower_bound({row, 0}); cell != unchanged.end() && cell->first == row; ++cell)
      unchanged_.emplace(kept.size(), cell->second);
    kept.push_back(row);
  }
  keep_changes(batch, kept);
}

void Tap::pack(const Batch& batch, size_t row, std::optional<std::string_view> old_row, Buffer& out) const {
  out.clear();
  const auto cell = unchanged_.lower_bound({row, 0});
  if (!old_row || cell == unchanged_.end() || cell->first != row) return pack_row(batch, columns_, row, out);
  Batch old;
  old.reset(shape.fields, {});
  unpack_row(*old_row, columns_, 0, old);
  for (const size_t& column : columns_)
    unchanged_.contains({row, column}) ? pack_row(old, {&column, 1}, 0, out) : pack_row(batch, {&column, 1}, row, out);
}

void Tap::pass_through_mirror(const Batch& batch) {
  State& state = *context_.state;
  std::string key, new_key, old_row;
  Buffer packed;
  const auto read = [&](size_t row, std::string& into) {
    into = prefix_;
    key_.append(batch, row, into);
  };
  for (size_t row = 0; row < batch.rows; ++row) {
    const Change change = batch.changes[row];
    read(row, key);
    auto stored = state.get(key);
    if (stored) stored = old_row.assign(*stored);
    if (change == Change::remove) {
      if (!stored) continue;
      state.erase(key);
      emit(Change::remove, old_row);
      continue;
    }
    if (change == Change::before_update) read(++row, new_key);
    if (change == Change::before_update && new_key != key) {
      if (const std::optional<std::string> displaced{state.get(new_key)}) emit(Change::remove, *displaced);
      if (stored) state.erase(key);
      key = new_key;
    }
    pack(batch, row, stored, packed);
    state.put(key, packed.view());
    if (stored) emit(Change::before_update, old_row);
    emit(stored ? Change::after_update : Change::insert, packed.view());
  }
  emitter_.flush();
}

void Tap::emit(Change change, std::string_view packed) {
  // Until it is live, what the mirror takes goes through the steps with the rest of its rows.
  if (record.phase != Phase::live && !context_.is_first_copy) return;
  emitter_.add(change, [&](Batch& batch, size_t row) {
    unpack_row(packed, columns_, row, batch);
    if (label_) batch.columns.back().set_bytes(row, *label_);
    return packed.size();
  });
}

void Tap::truncate() {
  if (!is_mirrored) return exit.truncate(label_);
  context_.state->for_each(prefix_, [this](const State::Entry& entry) {
    context_.state->erase(entry.key);
    emit(Change::remove, entry.value);
  });
  emitter_.flush();
}

void Tap::fill_mirror(const Batch& rows) const {
  std::vector<State::Entry> entries(rows.rows, {.key = prefix_});
  Buffer packed;
  for (size_t row = 0; row < rows.rows; ++row) {
    key_.append(rows, row, entries[row].key);
    packed.clear();
    pack_row(rows, columns_, row, packed);
    entries[row].value = packed.view();
  }
  context_.state->write_through(entries, false);
}

void Tap::shed_mirror() {
  if (!is_mirrored || !record.sheds_mirror || record.phase != Phase::live) return;
  context_.state->discard(prefix_);
  is_mirrored = false;
}

bool Tap::emit_slice() {
  constexpr size_t kRowsAtOnce = 4096;
  State& state = *context_.state;
  std::string from(state.get(cursor_key_).value_or(prefix_));
  size_t bytes = 0;
  while (bytes < context_.slice_bytes) {
    const auto entries = state.scan(prefix_, from, kRowsAtOnce);
    if (entries.empty()) break;
    for (const auto& [key, value] : entries) {
      emit(Change::insert, value);
      bytes += key.size() + value.size();
    }
    from = entries.back().key + '\0';
  }
  emitter_.flush();
  bytes > 0 ? state.put(cursor_key_, from) : state.erase(cursor_key_);
  return bytes > 0;
}

}  // namespace penstock::stream
