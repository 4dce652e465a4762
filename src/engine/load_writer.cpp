#include "engine/load_writer.h"

#include <fmt/format.h>
#include <algorithm>

#include "core/calendar.h"
#include "core/value_text.h"

namespace penstock {
namespace {

using Method = Load::Method;

constexpr size_t kBytesPerCommit = size_t{16} << 20;

// Values that every target can look up by equality with their text.
bool can_witness(const Field& field, const Column& column) {
  if (column.is_null(0)) return false;
  switch (field.type.kind) {
    case Kind::integer:
    case Kind::uuid:
      return true;
    case Kind::decimal:
      return field.type.scale == 0;
    case Kind::date:
    case Kind::timestamp:
      return !is_invalid_date(column.get<int64_t>(0));
    case Kind::text:
    case Kind::binary:
      return field.type.length != 0 && column.bytes(0).size() <= 200;
    default:
      return false;
  }
}

bool writes_whole_key(const WritePlan& plan) {
  return !plan.table.key.empty() && std::ranges::all_of(plan.table.key, [&](const std::string& column) {
    return std::ranges::contains(plan.fields, column, &Field::name);
  });
}

bool has_distinct_keys(const Feed& feed, const Binding& binding) {
  Names feeding;
  for (const std::string& column : binding.plan.table.key)
    feeding.push_back(binding.written.fields[require_field(binding.plan.fields, column, "the row")].name);
  return !feed.key_is_per_table && !feed.shape.key.empty() &&
         std::ranges::all_of(feed.shape.key,
                             [&](const std::string& name) { return std::ranges::contains(feeding, name); });
}

}  // namespace

bool conform_good_rows(Conformer& conformer, Batch& batch, const Part& part, Place place, Rejects& rejects) {
  const auto reject = [&] {
    const std::string source = part.scan().table.name.display();
    place.read_from = source == place.table ? "" : source;
    rejects.take(place, batch);
  };
  return apply_to_good_rows(batch, [&] { conformer.apply(batch); }, reject);
}

void take_witness(const WritePlan& plan, const Batch& written, Commit& commit) {
  constexpr size_t kMostColumns = 4;
  for (const bool of_key : {true, false}) {
    for (size_t i = 0; i < plan.fields.size() && commit.witness.size() < kMostColumns; ++i) {
      const Field& field = plan.fields[i];
      if (std::ranges::contains(plan.table.key, field.name) == of_key && can_witness(field, written.columns[i])) {
        commit.witness.emplace(field.name, value_string(field.type, written.columns[i], 0));
      }
    }
    if (!commit.witness.empty()) return;
  }
}

LoadWriter::LoadWriter(Load& load, std::span<Sink* const> sinks)
    : load_(load),
      context_(load.context_),
      run_(load.run_),
      method_(load.method_),
      table_(load.name_.display()),
      binding_(load.binding_) {
  if (method_ == Method::merged) {
    Table& twin = binding_.plan.table;
    twin.name = *load.work_table_;
    twin.is_view = twin.hides_rows = binding_.plan.upsert = false;
  }
  const Binding& binding = binding_;
  for (Sink* sink : sinks) {
    Outlet& outlet = outlets_.emplace_back();
    outlet.sink = sink;
    outlet.counted_as_stored = sink->rows_stored();
    outlet.writer.emplace(
        run_, *sink, binding, context_.output.batch,
        Place{.owner = load.owner(), .step = context_.step, .table = table_, .shape = binding.written});
  }
  for (size_t lane = 0; lane < std::max(load.readers_, sinks.size()); ++lane)
    conformers_.emplace_back(load.feed_.shape, binding, context_.output);
  const WritePlan& plan = binding.plan;
  if (plan.upsert && load.feed_.key_is_per_table) clashes_.emplace(plan.fields, plan.key, KeyClashCheck::Among::tables);
  // A work table is counted in the end, which shows if keys that the input tells apart have become one.
  if (!plan.upsert && context_.traits.atomic_writes && writes_whole_key(plan) &&
      !(load.work_table_ && has_distinct_keys(load.feed_, binding))) {
    clashes_.emplace(plan.fields, plan.table.key, KeyClashCheck::Among::rows);
  }
}

void LoadWriter::run(std::optional<size_t> only_reader) {
  if (method_ == Method::atomic) {
    begin(outlets_.front());
    if (context_.output.mode == WriteMode::replace) outlets_.front().sink->clear(load_.binding_.plan.table);
  }
  const auto with_outlet = [this](size_t lane, auto work) {
    Outlet& outlet = outlets_[lane % outlets_.size()];
    const std::scoped_lock lock(outlet.mutex);
    work(outlet);
  };
  const bool paired = method_ == Method::ranges;  // a range must stay in one transaction
  const Pump pump{
      .owner = load_.owner(),
      .max_readers = paired ? outlets_.size() : load_.readers_,
      .min_lanes = paired ? 1 : outlets_.size(),
      .only_reader = only_reader,
      .consume = [this](size_t lane, const Part& part, Batch& batch) { consume(lane, part, batch); },
      .part_ended = [&](size_t lane, const Part& part,
                        int64_t rows) { with_outlet(lane, [&](Outlet& outlet) { part_ended(outlet, part, rows); }); },
      // At once, as another writer may be waiting for one of these keys.
      .lane_ended =
          [&](size_t lane) {
            if (outlets_.size() > 1 || paired) with_outlet(lane, [this](Outlet& outlet) { commit(outlet); });
          }};
  try {
    pump.run(context_.attempt, load_.parts_);
    outlets_.front().writer->flush();
  } catch (const Error& error) {
    for (Outlet& outlet : outlets_) {
      outlet.writer.reset();  // which waits for its requests
      run_.progress.rows_committed += outlet.sink->rows_stored() - outlet.counted_as_stored;
    }
    if (clashes_ && is_refusal(error)) clashes_->throw_on_clash();  // it says more than the server's words
    throw;
  }
  commit_load();
}

void LoadWriter::run_on(Cluster& cluster, const Cluster::Work& work) {
  Outlet& first = outlets_.front();
  first.pending = cluster.fill(work, *first.sink, binding_);
  written_by_cluster_ = first.pending.rows_written;
  commit_load();
}

void LoadWriter::consume(size_t lane, const Part& part, Batch& batch) {
  Conformer& conformer = conformers_[lane];
  const Place place{.owner = load_.owner(), .step = context_.step, .table = table_, .shape = load_.feed_.shape};
  if (!conform_good_rows(conformer, batch, part, place, run_.rejects)) return;
  const Batch& written = conformer.written();
  if (clashes_) clashes_->add(written, part);

  Outlet& outlet = outlets_[lane % outlets_.size()];
  const std::scoped_lock lock(outlet.mutex);
  context_.attempt.watchdog.throw_if_interrupted();
  begin(outlet);
  if (outlet.pending.witness.empty()) take_witness(binding_.plan, written, outlet.pending);
  outlet.writer->write(written);
  const bool commits_freely = method_ != Method::ranges && outlets_.size() > 1 && context_.traits.transactions;
  if (commits_freely && outlet.writer->bytes_written() - outlet.committed_bytes >= kBytesPerCommit) commit(outlet);
}

void LoadWriter::part_ended(Outlet& outlet, const Part& part, int64_t rows_read) {
  if (part.branch->origin->is_input) rows_read_ += rows_read;
  if (method_ != Method::ranges) return;
  begin(outlet);
  outlet.pending.rows_read += rows_read;
  outlet.ended_parts.push_back(fmt::format("{}.{}", load_.entry_name("part", part.scan()), part.number));
  // Small tables share a commit.
  if (part.split.by != Split::By::whole || outlet.writer->bytes_written() - outlet.committed_bytes >= kBytesPerCommit)
    commit(outlet);
}

void LoadWriter::begin(Outlet& outlet) {
  if (std::exchange(outlet.in_transaction, true)) return;
  load_.work_table_ ? outlet.sink->begin() : context_.journal->begin(*outlet.sink, load_.id_);
}

void LoadWriter::commit(Outlet& outlet) {
  if (!outlet.in_transaction) return;
  outlet.writer->flush();
  const int64_t rows = outlet.writer->rows_written() - outlet.committed_rows;
  if (method_ == Method::ranges) {
    outlet.pending.run = run_.id;
    outlet.pending.keys = context_.keys;
    outlet.pending.rows_written = rows;
    LedgerEntries entries;
    for (const std::string& name : outlet.ended_parts)
      entries.emplace(name, std::exchange(outlet.pending, {.run = run_.id, .keys = context_.keys}).encode());
    outlet.ended_parts.clear();
    context_.on_commit();
    context_.journal->commit(*outlet.sink, entries);
  } else {
    outlet.sink->commit();
  }
  if (!load_.work_table_) run_.progress.rows_committed += rows;
  outlet.in_transaction = false;
  outlet.committed_rows += rows;
  outlet.counted_as_stored = outlet.sink->rows_stored();
  outlet.committed_bytes = outlet.writer->bytes_written();
}

// For a staged table this entry comes before the rename, and counts only if the table is then found.
void LoadWriter::commit_load() {
  Outlet& first = outlets_.front();
  if (clashes_) clashes_->throw_on_clash();
  run_.rejects.settle();
  if (context_.on_all_read) context_.on_all_read();
  Commit done{.run = run_.id, .keys = context_.keys, .created_table = !load_.target_};
  if (method_ != Method::ranges) {
    done.rows_read = run_.options.cluster == nullptr ? rows_read_.load() : run_.progress.rows_read - load_.read_before_;
    done.rows_written = rows_written();
    if (!run_.settings.max_rejects.allows_any()) done.witness = first.pending.witness;  // else that row may be a reject
  }
  context_.attempt.watchdog.throw_if_interrupted();
  if (load_.work_table_ && (context_.traits.atomic_writes || load_.is_spread_)) {
    first.sink->await_rows(*load_.work_table_, rows_written());
    context_.journal->begin(*first.sink, load_.id_);
    if (method_ == Method::merged) merge(*first.sink);
  } else {
    begin(first);
  }
  first.sink->advance_counters(load_.binding_.plan);
  if (method_ != Method::staged) context_.on_commit();
  context_.journal->commit(*first.sink, {{load_.id_ + ".done", done.encode()}});
  if (!load_.work_table_) run_.progress.rows_committed += first.writer->rows_written() - first.committed_rows;
}

void LoadWriter::merge(Sink& sink) {
  try {
    sink.merge(load_.binding_.plan, *load_.work_table_, context_.output.mode);
  } catch (Error& error) {
    // Only a writer on the table itself can set a refused row aside, and the retry has one.
    if (load_.is_spread_ && error.kind() == ErrorKind::data && run_.settings.max_rejects.allows_any())
      error.reclassify(ErrorKind::contention);
    throw;
  }
}

int64_t LoadWriter::rows_written() const {
  return std::ranges::fold_left(outlets_, written_by_cluster_,
                                [](int64_t sum, const Outlet& outlet) { return sum + outlet.writer->rows_written(); });
}

}  // namespace penstock
