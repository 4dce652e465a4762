#include "spark/referee.h"

#include <fmt/format.h>

#include "core/strings.h"

namespace penstock::spark {
namespace {

Error doubt(size_t task) {
  return {ErrorKind::transient, fmt::format("task {} was lost while it committed to the work table", task)};
}

}  // namespace

Referee::Referee(Run& run, std::string owner, size_t tasks, size_t places, Repeat repeat)
    : run_(run), owner_(std::move(owner)), places_(places), repeat_(repeat), tasks_(tasks) {}

template <typename Condition>
Verdict Referee::await(std::unique_lock<std::mutex>& lock, const Task& task, Condition may_go) {
  if (!changed_.wait_for(lock, kPulse, [&] { return failure_ || task.is_done || may_go(); })) return Verdict::wait;
  if (failure_) return Verdict::fail;
  return task.is_done ? Verdict::leave : Verdict::go;
}

Verdict Referee::admit(Try& one) {
  std::unique_lock lock(mutex_);
  Task& task = tasks_.at(one.task);
  const Verdict verdict = await(lock, task, [this] { return working_ < places_; });
  if (verdict != Verdict::go) return verdict;
  one.is_working = true;
  ++working_;
  ++task.working;
  ++task.tries;
  return verdict;
}

Verdict Referee::pulse(const Try& one, const Counts& counts) {
  const std::scoped_lock lock(mutex_);
  Task& task = tasks_[one.task];
  if (task.is_done) return Verdict::leave;
  if (counts.rows_read + counts.rows_written > task.shown.rows_read + task.shown.rows_written) show(task, counts);
  return Verdict::go;
}

void Referee::set_aside(Try& one, const SetAside& bad) {
  one.rejects.push_back(rejects_.append({.bytes = to_bytes(bad)}));
  one.rejected += std::ssize(bad.rows);
  for (const Rejected& row : bad.rows) one.rejects_hash += hash_bytes(row.line);
  const RejectLimit& limit = run_.settings.max_rejects;
  if (limit.percent > 0 || one.rejected <= limit.rows) return;
  const std::scoped_lock lock(mutex_);
  if (!failure_ && !tasks_[one.task].is_done) adopt_rejects(one);  // they are too many, so that ends the job
}

Referee::Tally Referee::tally_of(const Try& one) {
  return {one.result.counts.rows_read, one.result.counts.rows_written, one.rejects_hash};
}

Verdict Referee::ready(Try& one, Ready result) {
  one.result = std::move(result);
  std::unique_lock lock(mutex_);
  Task& task = tasks_[one.task];
  const Verdict verdict = await(lock, task, [&] { return task.committing == nullptr; });
  if (verdict != Verdict::go) return verdict;
  if (task.in_doubt && *task.in_doubt != tally_of(one)) {
    fail_job(doubt(one.task));
    return Verdict::fail;
  }
  task.committing = &one;
  return verdict;
}

void Referee::committed(Try& one) {
  const std::scoped_lock lock(mutex_);
  Task& task = tasks_[one.task];
  task.committing = nullptr;
  task.is_done = one.has_committed = true;
  task.rows = std::move(one.rows);
  release(one);
  if (failure_) return;
  show(task, one.result.counts);
  for (const auto& [step, rows] : one.result.step_rows) run_.progress.steps.add(step, rows);
  adopt_rejects(one);
  result_.rows_written += one.result.counts.rows_written;
  if (result_.witness.empty()) result_.witness = one.result.sample.witness;
  ++done_;
}

Verdict Referee::failed(Try& one, Error error) {
  std::unique_lock lock(mutex_);
  Task& task = tasks_[one.task];
  if (task.committing == &one && is_refusal(error)) {
    task.committing = nullptr;
    const bool could_be_set_aside = error.kind() == ErrorKind::data && run_.settings.max_rejects.allows_any();
    fail_job(could_be_set_aside ? error.reclassify(ErrorKind::contention) : error);
  }
  release(one);
  // Another try of the task may be the cause, by holding the same keys.
  const bool may_be_rival = is_refusal(error) || error.kind() == ErrorKind::contention;
  const Verdict verdict = await(lock, task, [&] { return !may_be_rival || task.working == 0; });
  if (verdict != Verdict::go) return verdict;
  if (is_refusal(error) || (error.kind() == ErrorKind::contention && task.tries == 1)) fail_job(error);
  if (error.kind() != ErrorKind::cancelled) last_failure_ = error;
  return Verdict::fail;
}

void Referee::lost(Try& one) {
  const std::scoped_lock lock(mutex_);
  release(one);
}

void Referee::release(Try& one) {
  if (!std::exchange(one.is_working, false)) return;
  Task& task = tasks_[one.task];
  --working_;
  --task.working;
  if (!one.has_committed) stray_tokens_.push_back(one.token);
  if (task.committing == &one) {
    task.committing = nullptr;
    if (repeat_ == Repeat::passed_over) task.in_doubt = tally_of(one);
    if (repeat_ == Repeat::doubles) fail_job(doubt(one.task));
  }
  changed_.notify_all();
}

void Referee::show(Task& task, const Counts& counts) {
  run_.progress.rows_read += counts.rows_read - task.shown.rows_read;
  run_.progress.bytes_read += counts.bytes_read - task.shown.bytes_read;
  run_.progress.rows_written += counts.rows_written - task.shown.rows_written;
  task.shown = counts;
}

void Referee::adopt_rejects(const Try& one) try {
  PackedRows kept;
  for (const RowFile::Chunk& chunk : one.rejects) {
    rejects_.read(chunk, kept);
    for (const Rejected& row : std::get<SetAside>(from_bytes<Request>(kept.bytes)).rows)
      run_.rejects.adopt(owner_, row);
  }
} catch (const Error& error) {
  fail_job(error);
}

void Referee::fail_job(const Error& error) {
  if (!failure_) failure_ = error;
  changed_.notify_all();
}

void Referee::abandon(const Error& error) {
  const std::scoped_lock lock(mutex_);
  fail_job(error);
}

bool Referee::is_complete() {
  const std::scoped_lock lock(mutex_);
  if (failure_) throw Error(*failure_);
  return done_ == tasks_.size();
}

bool Referee::is_idle() {
  const std::scoped_lock lock(mutex_);
  return working_ == 0;
}

std::optional<Error> Referee::last_failure() {
  const std::scoped_lock lock(mutex_);
  return last_failure_;
}

Names Referee::take_stray_tokens() {
  const std::scoped_lock lock(mutex_);
  return std::exchange(stray_tokens_, {});
}

}  // namespace penstock::spark
