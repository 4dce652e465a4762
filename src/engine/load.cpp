#include "engine/load.h"

#include <fmt/format.h>
#include <algorithm>

#include "core/members.h"
#include "core/strings.h"
#include "core/work_table.h"
#include "engine/input.h"
#include "engine/load_writer.h"
#include "engine/targets.h"

namespace penstock {
namespace {

// The type in which a reader had better give a field that goes nowhere but to `target`. A value whose type was only
// guessed reaches a text column as its file spells it, and a list of floats reaches a vector without becoming text.
std::optional<Type> type_to_read(const Field& field, const Type& target) {
  if (field.native.family == kGuessedFamily && target.kind == Kind::text) return Type::text();
  if (is_list_of_floats(field) && target.kind == Kind::vector && target.element == Element::float32)
    return Type::vector();
  return std::nullopt;
}

void read_as_needed(Feed& feed, const Binding& binding, const Pipeline& pipeline) {
  Branch& branch = feed.branches.front();
  Origin& origin = *branch.origin;
  if (feed.branches.size() != 1 || branch.pieces.size() != 1 || !branch.stages.empty() || !origin.is_input ||
      !has_one_use(pipeline, origin.step))
    return;
  for (size_t i = 0; i < binding.sources.size(); ++i) {
    const size_t source = binding.sources[i];
    Field& field = feed.shape.fields[source];
    const std::optional<Type> type = type_to_read(field, binding.plan.fields[i].type);
    if (!type || std::ranges::count(binding.sources, source) != 1) continue;
    field.type = branch.start.fields[source].type = origin.pieces[branch.pieces.front()].scan.fields[source].type =
        *type;
  }
}

}  // namespace

std::string creation_lock(const TableName& work_table) { return "penstock " + digest(work_table.display()); }

Load::Load(LoadContext& context, Feed feed, TableName name)
    : context_(context),
      run_(context.attempt.run),
      feed_(std::move(feed)),
      name_(std::move(name)),
      id_(digest(name_.display())) {}

void Load::set_target(std::optional<Table> target) {
  const OutputStep& output = context_.output;
  target_ = std::move(target);
  if (output.mode == WriteMode::replace && !context_.traits.replaces) {
    throw Error(ErrorKind::invalid,
                "this target cannot replace its rows in one step, so readers would find them missing")
        .hint("use mode upsert, or load under a new name");
  }
  if (target_) {
    if (!target_->transactional && output.mode != WriteMode::upsert) {
      throw Error(ErrorKind::failed, "the table has no transactions, so a failed run could not be taken back")
          .hint("change its storage engine to InnoDB, or use mode upsert");
    }
    read_as_needed(feed_, bind(feed_.shape, *target_, output), run_.pipeline);
    binding_ = bind(feed_.shape, *target_, output);
    if (!binding_.unused.empty())
      run_.notice(
          fmt::format("{} has no column for {}, so that is not written", name_.display(), join(binding_.unused)));
    return;
  }
  if (!output.create && !context_.traits.always_new)
    throw Error(ErrorKind::failed, "the target table does not exist").hint("set `create: true` to have it made");
  model_ = model_for(feed_.shape, name_, output);
  binding_ = bind(feed_.shape, model_, output);
}

// An insert that fits one request is atomic as it is, but then its bad rows cannot be found by sending parts of it.
bool Load::wants_twin() const {
  const OutputStep& output = context_.output;
  return output.mode == WriteMode::replace || run_.settings.max_rejects.allows_any() || output.batch.rows != 0 ||
         output.batch.bytes != 0 || feed_.shape.is_view ||
         std::cmp_greater(feed_.shape.bytes, context_.traits.batch.bytes);
}

std::string Load::twin_prefix() const { return fmt::format("{}{}_", kTwinPrefix, digest(context_.job + id_)); }

TableName Load::work_table_name() const {
  if (context_.traits.atomic_writes) return {name_.space, twin_prefix() + digest(context_.attempt.context.token)};
  if (method_ == Method::staged) return {name_.space, fmt::format("{}{}_new", kWorkTablePrefix, id_)};
  return {name_.space, fmt::format("{}{}_rows", kWorkTablePrefix, digest(context_.job + id_))};
}

void Load::open_twin(Sink& sink) {
  const TableName twin = work_table_name();
  if (!sink.lock(creation_lock(twin))) throw Error(ErrorKind::contention, "another run is filling this table");
  context_.on_work_table(twin);
  Table written = binding_.plan.table;
  written.fields = binding_.plan.fields;
  if (sink.create_like(written, twin)) {
    work_table_ = twin;
  } else if (context_.output.mode == WriteMode::replace && context_.traits.atomic_writes) {
    throw Error(ErrorKind::denied, "replace needs a work table beside this one, and the server refused to create it")
        .hint("let the account create, load, read and drop tables in this database, or use mode upsert");
  } else {
    method_ = Method::atomic;
    writers_ = 1;
    is_spread_ = false;
  }
}

void Load::plan(Sink& sink) {
  const bool has_cluster = run_.options.cluster != nullptr;
  // An earlier try has left its twin if it was killed just after its commit, or has given way to one writer.
  if (has_cluster && context_.traits.merges && context_.may_stage && (done_ || run_.one_writer)) {
    const TableName twin = work_table_name();
    if (sink.lock(creation_lock(twin))) {
      sink.drop(twin);
      sink.unlock(creation_lock(twin));
    }
  }
  if (done_) return;
  if (resumed_ && has_cluster) {
    throw Error(ErrorKind::failed, "an unfinished run on one machine has committed some of these rows")
        .hint("finish it there, or remove its rows and run again with --restart");
  }
  const WriteMode mode = context_.output.mode;
  const bool sets_aside = run_.settings.max_rejects.allows_any();
  const bool needs_order = keeps_order_ || (mode == WriteMode::upsert && binding_.plan.keys_repeat);
  const bool can_share = context_.traits.many_sessions && !run_.one_writer && !needs_order;
  const size_t lanes = std::min(lanes_for(run_.settings, feed_.shape),
                                target_ && !target_->indexed.empty() ? run_.index_writers : SIZE_MAX);
  readers_ = needs_order ? 1 : lanes;
  const Origin& origin = *feed_.branches.front().origin;

  // A work table may have no key until the end, too late for telling which rows repeat one.
  const bool needs_key_early = needs_order || (sets_aside && !model_.key.empty() && !context_.traits.always_new &&
                                               !context_.traits.overwrites_keys);
  if (!target_ && context_.may_stage && !needs_key_early) {
    method_ = Method::staged;
  } else if (mode == WriteMode::upsert) {
    // Writers would deadlock over the gaps of a second unique key.
    const bool has_one_key = binding_.plan.table.key_count() == 1;
    const bool shares = can_share && context_.traits.shared_upserts && has_one_key;
    method_ = shares && feed_.may_be_large() && !sets_aside ? Method::repeatable : Method::atomic;
  } else if (context_.traits.atomic_writes) {
    method_ = wants_twin() ? Method::merged : Method::atomic;
  } else if (resumed_ || (mode == WriteMode::insert && !has_cluster && context_.journal->allows_ranges() &&
                          context_.traits.many_sessions && !sets_aside && !needs_order && feed_.branches.size() == 1 &&
                          origin.can_resume() && feed_.shape.bytes >= kSmallBytes)) {
    if (plan_ranges(sink)) method_ = Method::ranges;
  }
  if (method_ != Method::ranges && !has_cluster) parts_ = plan_parts(feed_, readers_);
  if (method_ != Method::atomic && can_share && feed_.may_be_large()) writers_ = lanes;
  if (method_ == Method::ranges) readers_ = writers_ = std::clamp<size_t>(parts_.size(), 1, writers_);
  if (has_cluster) plan_for_cluster(needs_order);
}

Table Load::create(Sink& sink, const std::optional<TableName>& staged_as) {
  const std::array names = {staged_as.value_or(name_), name_};
  if (staged_as) {
    if (!sink.lock(creation_lock(*staged_as))) throw Error(ErrorKind::contention, "another run is creating this table");
    context_.on_work_table(*staged_as);
    sink.drop(*staged_as);
  }
  sink.create(model_, context_.output.create.value_or(CreateOptions()), staged_as);
  std::vector<Table> found = sink.describe(std::span(names).first(staged_as && !context_.traits.always_new ? 2 : 1));
  if (found.size() != 1) throw Error(ErrorKind::transient, "another session has just created or dropped this table");
  return std::move(found.front());
}

void Load::publish(Sink& sink, const TableName& staged_as) {
  try {
    sink.publish(model_, staged_as);
  } catch (const Error& error) {
    if (!is_refusal(error)) context_.on_commit();  // it may have gone through
    throw;
  }
  context_.on_commit();
}

void Load::write(std::span<Sink* const> sinks, std::optional<size_t> only_reader) {
  Sink& sink = *sinks.front();
  Cluster* cluster = run_.options.cluster;
  if (cluster != nullptr && !is_spread_) collect_from_cluster();
  LoadWriter writer(*this, sinks.first(std::min(writers_, sinks.size())));
  is_spread_ ? writer.run_on(*cluster, cluster_work()) : writer.run(only_reader);
  if (!work_table_) return;
  if (method_ == Method::staged) publish(sink, *work_table_);
  run_.progress.rows_committed += writer.rows_written();
  if (method_ == Method::merged) sink.drop(*work_table_);
  sink.unlock(creation_lock(*work_table_));
}

std::future<void> Load::open_readers_early() const {
  Origin& origin = *feed_.branches.front().origin;
  if (feed_.branches.size() != 1 || !origin.is_input || parts_.empty() || run_.options.cluster != nullptr) return {};
  return std::async(std::launch::async,
                    [&origin, count = readers()] { in_context(origin.step, "", [&] { origin.readers(count, ""); }); });
}

void Load::run(std::span<Sink* const> sinks, std::optional<size_t> only_reader, std::future<void> opening) {
  Sink& sink = *sinks.front();
  run_.rejects.restart(owner());
  read_before_ = run_.progress.rows_read;
  if (method_ == Method::staged) work_table_ = work_table_name();
  if (!target_) {
    OutputStep output = context_.output;
    if (work_table_) output.mode = WriteMode::insert;
    Table created = create(sink, work_table_);
    if (!context_.traits.always_new) note_what_is_not_created(run_, feed_.shape);
    if (work_table_ && !context_.traits.overwrites_keys) created.key = model_.key;
    if (opening.valid()) opening.get();
    if (!context_.traits.transactions) read_as_needed(feed_, bind(feed_.shape, created, output), run_.pipeline);
    binding_ = bind(feed_.shape, created, output);
  }
  if (method_ == Method::merged) open_twin(sink);
  if (opening.valid()) opening.get();

  // An upsert into an empty table is an insert, which loads in bulk, unless someone else starts writing too.
  WritePlan& plan = binding_.plan;
  const bool inserts = plan.upsert && context_.traits.transactions && !plan.keys_repeat && !feed_.key_is_per_table &&
                       feed_.may_be_large() && run_.progress.retries == 0 && run_.settings.retries > 0 &&
                       !run_.settings.max_rejects.allows_any() && sink.contains(name_, {}, {}) == false;
  if (inserts) plan.upsert = false;
  try {
    write(sinks, only_reader);
  } catch (Error& error) {
    if (inserts && is_refusal(error) && !error.parts().code.empty()) error.reclassify(ErrorKind::transient);
    if (!target_ && !work_table_ && error.kind() == ErrorKind::data)
      run_.notice(name_.display() + " was created, and stays: drop it if you change its fields or `create`");
    throw;
  }
  if (!target_) ++run_.progress.tables_created;
  ++run_.progress.tables_done;
  done_ = true;
}

}  // namespace penstock
