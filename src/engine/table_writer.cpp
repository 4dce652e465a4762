#include "engine/table_writer.h"

#include <algorithm>
#include <ranges>

namespace penstock {

TableWriter::TableWriter(Run& run, Sink& sink, const Binding& binding, BatchLimits limits, Place place)
    : run_(run),
      sink_(sink),
      binding_(binding),
      limits_{.rows = limits.rows != 0 ? limits.rows : sink.traits().batch.rows,
              .bytes = limits.bytes != 0 ? limits.bytes : sink.traits().batch.bytes},
      place_(std::move(place)),
      sets_aside_(run.settings.max_rejects.allows_any() && sink.traits().savepoints),
      closes_batches_(sets_aside_ || !sink.traits().batches_itself),
      writer_(open()),
      key_shape_{.key = binding.written.key} {
  for (const std::string& name : key_shape_.key) {
    key_columns_.push_back(require_field(binding.written.fields, name, "the row"));
    key_shape_.fields.push_back(binding.written.fields[key_columns_.back()]);
  }
  keys_.reset(key_shape_.fields, {});
}

std::unique_ptr<Writer> TableWriter::open() {
  WritePlan plan = binding_.plan;
  plan.batch = limits_;
  return sink_.open_writer(plan);
}

template <typename Work>
void TableWriter::naming_key(Work work) {
  try {
    work();
  } catch (Error& error) {
    const auto row = error.parts().row;
    if (row && *row < keys_.rows) error.key(key_text(key_shape_, keys_, *row));
    throw;
  }
}

void TableWriter::write(const Batch& batch) {
  for (size_t begin = 0; begin < batch.rows;) {
    const size_t end = end_of_slice(batch, begin);
    const size_t bytes = batch.bytes(begin, end);
    bytes_written_ += bytes;
    if (sets_aside_) {
      write_or_set_aside(batch, begin, end);
    } else {
      remember_keys(batch, begin, end);
      naming_key([&] { writer_->write(batch, begin, end); });
      count(end - begin);
      pending_bytes_ += bytes;
      // The keys kept for error messages must not outgrow the budget, whatever the pipeline's batch size.
      const bool is_full = keys_.rows >= limits_.rows || pending_bytes_ >= limits_.bytes;
      if ((is_full && closes_batches_) || keys_.bytes(0, keys_.rows) > run_.settings.memory / 64) flush();
    }
    begin = end;
  }
}

void TableWriter::flush() {
  naming_key([&] { writer_->flush(); });
  keys_.reset(key_shape_.fields, {});
  pending_bytes_ = 0;
}

// The slice ends with the row that reaches a limit.
size_t TableWriter::end_of_slice(const Batch& batch, size_t begin) const {
  if (!closes_batches_) return batch.rows;
  const size_t most = begin + std::min(batch.rows - begin, limits_.rows - keys_.rows);
  const auto has_room = [&](size_t end) { return pending_bytes_ + batch.bytes(begin, end) < limits_.bytes; };
  if (has_room(most)) return most;
  return *std::ranges::partition_point(std::views::iota(begin + 1, most + 1), has_room);
}

void TableWriter::remember_keys(const Batch& batch, size_t begin, size_t end) {
  for (size_t i = 0; i < key_columns_.size(); ++i) {
    keys_.columns[i].reserve(keys_.rows + end - begin);
    keys_.columns[i].copy_rows(keys_.rows, batch.columns[key_columns_[i]], begin, end);
  }
  keys_.rows += end - begin;
}

// Clean rows go in bulk. After a refusal the rows around the one that the server named, or else both halves, go again.
void TableWriter::write_or_set_aside(const Batch& batch, size_t begin, size_t end) {
  while (begin < end) {
    sink_.mark();
    try {
      writer_->write(batch, begin, end);
      writer_->flush();
      sink_.unmark();
      count(end - begin);
      return;
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::data) throw;
      sink_.undo();
      writer_ = open();
      if (end - begin == 1)
        return run_.rejects.add(place_, batch,
                                {.row = begin, .column = error.parts().column, .reason = error.parts().message});
      const size_t named = error.parts().row.value_or(SIZE_MAX);
      const size_t middle = begin + (named < end - begin ? std::max<size_t>(named, 1) : (end - begin) / 2);
      write_or_set_aside(batch, begin, middle);
      // A named row goes alone, so that its neighbours are not sent once more for it.
      const bool alone = named > 0 && named < end - begin;
      if (alone) write_or_set_aside(batch, middle, middle + 1);
      begin = middle + (alone ? 1 : 0);
    }
  }
}

void TableWriter::count(size_t rows) {
  rows_written_ += static_cast<int64_t>(rows);
  run_.progress.rows_written += static_cast<int64_t>(rows);
}

}  // namespace penstock
