#include "engine/table_writer.h"

#include <algorithm>
#include <ranges>

namespace penstock {
namespace {

BatchLimits choose_limits(BatchLimits asked, const Sink::Traits& traits, const Settings& settings) {
  BatchLimits limits = {.rows = asked.rows != 0 ? asked.rows : traits.batch.rows,
                        .bytes = asked.bytes != 0 ? asked.bytes : traits.batch.bytes};
  // Such a batch is held until the server has answered, while the next one fills.
  if (traits.atomic_writes) limits.bytes = std::min(limits.bytes, settings.memory / 4 / settings.concurrency);
  return limits;
}

}  // namespace

TableWriter::TableWriter(Run& run, Sink& sink, const Binding& binding, BatchLimits limits, Place place)
    : run_(run),
      sink_(sink),
      binding_(binding),
      limits_(choose_limits(limits, sink.traits(), run.settings)),
      place_(std::move(place)),
      sets_aside_(run.settings.max_rejects.allows_any() && sink.traits().savepoints),
      closes_batches_(sets_aside_ || !sink.traits().batches_itself),
      atomic_writes_(sink.traits().atomic_writes),
      writer_(open()),
      key_shape_{.key = binding.written.key} {
  for (const std::string& name : key_shape_.key) {
    key_columns_.push_back(require_field(binding.written.fields, name, "the row"));
    key_shape_.fields.push_back(binding.written.fields[key_columns_.back()]);
  }
  keys_.reset(key_shape_.fields, {});
  gathered_.reset(binding.plan.fields, {});
}

std::unique_ptr<Writer> TableWriter::open() {
  WritePlan plan = binding_.plan;
  // A refusal must leave nothing of the flush behind.
  plan.batch = sets_aside_ && atomic_writes_ ? BatchLimits{SIZE_MAX, SIZE_MAX} : limits_;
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
    if (sets_aside_ && !atomic_writes_) {
      write_or_set_aside(batch, begin, end);
    } else {
      if (sets_aside_) {
        gathered_.append(batch, begin, end);
      } else {
        if (!atomic_writes_) remember_keys(batch, begin, end);
        naming_key([&] { writer_->write(batch, begin, end); });
        count(end - begin);
      }
      pending_rows_ += end - begin;
      pending_bytes_ += bytes;
      // The keys kept for error messages must not outgrow the budget, whatever the pipeline's batch size.
      const bool is_full = pending_rows_ >= limits_.rows || pending_bytes_ >= limits_.bytes;
      if ((is_full && closes_batches_) || keys_.bytes(0, keys_.rows) > run_.settings.memory / 64) close_batch();
    }
    begin = end;
  }
}

void TableWriter::flush() {
  close_batch();
  gathered_earlier_ = 0;
}

void TableWriter::close_batch() {
  if (gathered_.rows > 0) {
    write_or_set_aside(gathered_, 0, gathered_.rows);
    gathered_earlier_ += gathered_.rows;
    gathered_.reset(binding_.plan.fields, {});
  }
  naming_key([&] { writer_->flush(); });
  keys_.reset(key_shape_.fields, {});
  pending_rows_ = pending_bytes_ = 0;
}

// The slice ends with the row that reaches a limit.
size_t TableWriter::end_of_slice(const Batch& batch, size_t begin) const {
  if (!closes_batches_) return batch.rows;
  const size_t most = begin + std::min(batch.rows - begin, limits_.rows - pending_rows_);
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
      if (error.kind() != ErrorKind::data || !may_set_aside) throw;
      sink_.undo();
      writer_ = open();
      if (end - begin == 1) {
        run_.rejects.add(place_, batch,
                         {.row = begin, .column = error.parts().column, .reason = error.parts().message});
        if (on_set_aside) on_set_aside(gathered_earlier_ + begin);
        return;
      }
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
