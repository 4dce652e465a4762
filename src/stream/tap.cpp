#include "stream/tap.h"

#include "transforms/shapes.h"

namespace penstock::stream {

Tap::Tap(const Context& context, Input& source, size_t source_piece, TableRecord& its_record, bool is_fresh)
    : input(source),
      piece(source_piece),
      record(its_record),
      is_new(is_fresh),
      shape(source.feed({source_piece}).shape),
      context_(context),
      label_(source.pieces[source_piece].label),
      columns_(all_columns(scan().fields)),
      key_(scan().fields, transforms::find_fields(scan().fields, scan().table.key)),
      prefix_(key_prefix("mirror " + name_of(source, source_piece))),
      cursor_key_(key_prefix("cursor " + name_of(source, source_piece))),
      emitter_(context, shape.fields, exit) {}

std::string Tap::name_of(const Input& input, size_t piece) {
  return input.step + "/" + input.pieces[piece].scan.table.name.display();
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

  for (const Fault& fault : changes.faults) {
    if (fault.row < begin || fault.row >= end || !find_field(shape.fields, fault.column)) continue;
    // A removal needs only its key.
    if (is_removal(changes.changes[fault.row]) && !std::ranges::contains(shape.key, fault.column)) continue;
    batch.faults.push_back({fault.row - begin, fault.column, fault.reason});
  }
  if (!batch.faults.empty())
    reject_changes(context_, {.step = input.step, .table = shape.name.display(), .shape = shape}, batch);
  is_mirrored ? pass_through_mirror(batch) : exit.send(batch);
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
    packed.clear();
    pack_row(batch, columns_, row, packed);
    state.put(key, packed.view());
    if (stored) emit(Change::before_update, old_row);
    emit(stored ? Change::after_update : Change::insert, packed.view());
  }
  emitter_.flush();
}

void Tap::emit(Change change, std::string_view packed) {
  if (record.phase == Phase::catching_up) return;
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
