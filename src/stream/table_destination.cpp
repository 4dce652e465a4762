#include <fmt/format.h>

#include "core/strings.h"
#include "engine/table_feeds.h"
#include "engine/targets.h"
#include "stream/destination.h"

namespace penstock::stream {

constexpr size_t kFewTables = 4;
// Of gathered changes. Where order matters, they are written between two chunks if they can wait that long.
constexpr size_t kMostSlices = 2, kSlicesAfterChunk = 3, kSlicesWithinChunk = 6;

template <typename Targets, typename Work>
void TableDestination::for_each(Targets&& targets, Work work) {
  for (Target* target : std::forward<Targets>(targets))
    in_context(step, target->name.display(), [&] { work(*target); });
}

TableDestination::TableDestination(const Context& context, const penstock::Step& output)
    : step(output.name),
      context_(context),
      sink_(open_output(std::get<OutputStep>(output.options), context.attempt.context)),
      owner_{.options = std::get<OutputStep>(output.options),
             .sink = *sink_,
             .on_gathered = [this](size_t bytes) { on_gathered(bytes); },
             .before_emptying = [this] { gathered_bytes_ > 0 ? flush() : wait(); }},
      space_(target_space(*sink_, options())) {
  context.attempt.evict_earlier_attempts(*sink_);
}

Target& TableDestination::add_target(Rows rows) {
  const TableName name{space_, options().table ? options().table->name : rows.shape.name.name};
  if (std::ranges::contains(targets_, name, &Target::name)) {
    throw Error(ErrorKind::invalid, "two source tables would go to this one")
        .table(name.display())
        .hint("name the target table to union them, or follow one database at a time");
  }
  return *in_order_.emplace_back(&targets_.emplace_back(context_, owner_, std::move(rows), name));
}

std::vector<TableName> TableDestination::table_names() const {
  return {std::from_range, targets_ | std::views::transform(&Target::name)};
}

void TableDestination::describe() {
  const std::vector<TableName> names = table_names();
  const std::vector<std::optional<Table>> tables = find_targets(*sink_, names);
  for (size_t i = 0; i < names.size(); ++i) {
    in_context(step, names[i].display(), [&] {
      Target& target = targets_[i];
      target.exists = tables[i].has_value();
      if (!target.exists && !options().create)
        throw Error(ErrorKind::failed, "the target table does not exist").hint("set `create: true` to have it made");
      target.bind_to(target.exists ? *tables[i] : target.model());
      has_constraints_ |= target.plan().table.key_count() > 1;
    });
  }
  order_by_references();
  minds_order_ = has_constraints_ || std::ranges::any_of(targets_, &Target::holds_more);
}

void TableDestination::open_receipts(const std::string& name) {
  in_context(step, "", [&] {
    const std::optional<bool> has_window = receipts_.emplace(*context_.state, *sink_, space_, name).has_window();
    if (!has_window) {
      throw Error(ErrorKind::failed,
                  "the stream was cut off while committing changes that must not be written twice, and the target "
                  "cannot say whether they arrived")
          .hint("run it with --restart; an account that may create tables is spared this");
    }
    has_window_ = *has_window;
  });
}

void TableDestination::order_by_references() {
  std::map<std::string, size_t> depths;
  for (const Target& target : targets_) depths[target.name.name] = 0;
  std::vector<Sink::Reference> references = sink_->references(space_);
  std::set<std::string> parents;
  for (const auto& [child, parent] : references) {
    has_constraints_ |= depths.contains(child) || depths.contains(parent);
    parents.insert(parent);
  }
  std::erase_if(references, [&](const Sink::Reference& each) {
    return each.child == each.parent || !depths.contains(each.child) || !depths.contains(each.parent);
  });
  // A cycle has no right order, and would deepen for ever.
  for (size_t round = 0, moved = 1; moved > 0 && round < targets_.size(); ++round) {
    moved = 0;
    for (const auto& [child, parent] : references) {
      if (depths[child] > depths[parent]) continue;
      depths[child] = depths[parent] + 1;
      ++moved;
    }
  }
  for (Target& target : targets_) target.is_referenced = parents.contains(target.name.name);
  std::ranges::stable_sort(in_order_, {}, [&](const Target* target) { return depths.at(target->name.name); });
}

void TableDestination::check_privileges() {
  for_each(in_order_, [this](const Target& target) {
    sink_->check_privileges(target.plan(), WriteMode::upsert, target.exists);
    // Whoever may replace rows may delete them.
    if (target.exists && options().changes == Changes::apply && sink_->traits().transactions)
      sink_->check_privileges(target.plan(), WriteMode::replace, true);
  });
}

void TableDestination::create(const std::function<Names(const Target&)>& new_fields) {
  Run& run = context_.attempt.run;
  if (const int64_t created =
          in_context(step, "", [this] { return run_create_sql(*sink_, options(), table_names()); })) {
    run.progress.tables_created += created;
    describe();
  }
  bool has_changed = false;
  for_each(in_order_, [&](const Target& target) {
    if (!target.exists) {
      sink_->create(target.model(), *options().create, std::nullopt);
      note_what_is_not_created(run, target.input.shape);
      ++run.progress.tables_created;
      has_changed = true;
      return;
    }
    for (const std::string& name : options().add_columns ? new_fields(target) : Names()) {
      const auto field = find_field(target.input.shape.fields, name);
      if (!field || find_field(target.plan().table.fields, name)) continue;
      sink_->add_column(target.plan().table.name, target.input.shape.fields[*field]);
      run.notice(fmt::format("added the column {} to {}", name, target.name.display()));
      has_changed = true;
    }
  });
  if (has_changed) describe();
}

void TableDestination::on_gathered(size_t bytes) {
  gathered_bytes_ += bytes;
  if (context_.in_order) return flush();
  if (gathered_bytes_ > (minds_order_ ? kSlicesWithinChunk : kMostSlices) * context_.slice_bytes) {
    // A delete may have come ahead of the changes that move its children away, or that bring its row back.
    if (context_.is_regrouped && !has_window_ && std::ranges::any_of(targets_, &Target::would_delete_more))
      throw WrongGuess(Outcome::order_matters);
    return flush();
  }
  // Otherwise the server may as well work while the steps do.
  if (!context_.has_slow_steps || minds_order_ || !sink_->traits().transactions) return;
  if (gathered_bytes_ < context_.slice_bytes / 8) return;
  if (writing_.valid() && writing_.wait_for(std::chrono::seconds(0)) != std::future_status::ready) return;
  writing_ = std::async(std::launch::async, [this, busy = take_work()] { write(busy, false); });
}

void TableDestination::end_chunk() {
  if (minds_order_ && gathered_bytes_ > kSlicesAfterChunk * context_.slice_bytes) flush();
}

void TableDestination::end_window() { flush(true); }

void TableDestination::wait() {
  if (writing_.valid()) writing_.get();
}

std::vector<Target*> TableDestination::take_work() {
  wait();
  gathered_bytes_ = 0;
  std::vector<Target*> busy;
  for (Target* target : in_order_) {
    if (target->take_work()) busy.push_back(target);
  }
  return busy;
}

// The last change of each key, written at once, leaves the same rows however often that is done.
void TableDestination::begin(const std::vector<Target*>& busy, bool is_last) {
  gives_receipt_ = minds_order_ && sink_->traits().transactions && !context_.is_first_copy &&
                   (!is_last || std::ranges::any_of(busy, &Target::moves_rows));
  in_context(step, "", [this] { gives_receipt_ ? receipts_->begin() : sink_->begin(); });
}

// Rows go in before the rows that they refer to are removed, so no foreign key fails or cascades on the way.
void TableDestination::write(const std::vector<Target*>& busy, bool is_last) {
  if (busy.empty()) return;
  if (has_window_) {
    unadvanced_.insert_range(busy);
    for (Target* target : busy) target->clear(targets_.size() > kFewTables);
    return;
  }
  if (written_.empty()) begin(busy, is_last);
  written_.insert_range(busy);
  const auto children_first = busy | std::views::reverse;
  for_each(children_first, [](Target& target) { target.empty_if_asked(); });
  if (context_.in_order) {
    for_each(busy, [](Target& target) { target.write_in_order(); });
  } else {
    for_each(children_first, [](Target& target) {
      target.collapse();
      if (!target.is_referenced) target.write_removals();
    });
    // A conflict that only the collapsing brought about must not make a reject.
    for_each(busy, [this](Target& target) { target.write_rows(!has_constraints_ || context_.is_first_copy); });
    for_each(children_first, [](Target& target) { target.write_removals(); });
  }
  for (Target* target : busy) target->clear(targets_.size() > kFewTables);
}

void TableDestination::commit() {
  has_window_ = false;
  if (written_.empty()) return;
  unadvanced_.merge(std::exchange(written_, {}));
  // If only the reply is lost, nothing will find these bad rows again.
  if (gives_receipt_) context_.attempt.run.rejects.keep(step);
  in_context(step, "", [this] { gives_receipt_ ? receipts_->commit() : sink_->commit(); });
}

void TableDestination::rest(bool is_final) {
  advance_counters(is_final);
  in_context(step, "", [&] { receipts_->clear_up(is_final); });
}

void TableDestination::advance_counters(bool at_once) {
  const auto now = std::chrono::steady_clock::now();
  if (unadvanced_.empty() || (!at_once && now - advanced_at_ < std::chrono::seconds(2))) return;
  advanced_at_ = now;
  for_each(std::exchange(unadvanced_, {}), [this](const Target& target) {
    sink_->begin();
    sink_->advance_counters(target.plan());
    sink_->commit();
  });
}

}  // namespace penstock::stream
