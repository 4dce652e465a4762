#include "engine/output.h"

#include <fmt/format.h>
#include <algorithm>

#include "core/strings.h"
#include "core/work_table.h"
#include "engine/job.h"
#include "engine/repeated_before.h"
#include "engine/table_feeds.h"
#include "engine/targets.h"

namespace penstock {
namespace {

std::filesystem::path notes_folder(const OutputState& state) {
  return std::filesystem::path(state.journal_file).replace_extension(".notes");
}

void discard_journal(Sink& sink, const OutputState& state) {
  if (state.ledger) sink.drop(*state.ledger);
  std::error_code absent;
  remove(state.journal_file, absent);
}

// The user's SQL may create the target, which then cannot be described before that has run.
bool has_own_sql(const OutputStep& options) {
  return !options.before.empty() || (options.create && !options.create->sql.empty());
}

}  // namespace

template <typename Work>
void Output::for_each_load(Work work) {
  for (Load& load : loads_) in_context(step_.name, load.name().display(), [&] { work(load); });
}

Output::Output(Attempt& attempt, Graph& graph, const Step& step, OutputState& state)
    : attempt_(attempt),
      step_(step),
      options_(std::get<OutputStep>(step.options)),
      state_(state),
      context_{.attempt = attempt, .step = step.name, .output = options_, .graph = graph} {
  context_.on_work_table = [this](const TableName& table) {
    const std::scoped_lock lock(state_.mutex);
    state_.work_tables.insert(table);
  };
  context_.on_commit = [this] { state_.has_rows = true; };
  // Logging in and describing are mostly waiting, so both ends do that at once.
  auto sources = std::async(std::launch::async, [&] { graph.connect_servers_before(step); });
  sinks_.push_back(open_output(options_, attempt.context));
  attempt.evict_earlier_attempts(sink());
  context_.traits = sink().traits();
  space_ = target_space(sink(), options_);
  sources.get();
  add_loads(graph);
  settle_mode();
  describe_targets(has_own_sql(options_));
}

void Output::add_loads(Graph& graph) {
  const auto* input = std::get_if<InputStep>(&attempt_.run.pipeline.step(step_.from.front()).options);
  if (input != nullptr && !input->endpoint && options_.table && options_.before.empty()) {
    const TableName name{space_, options_.table->name};
    if (!sink().describe({&name, 1}).empty()) graph.note_existing_target(step_.from.front());
  }
  for (TableFeed& rows : table_feeds(graph, step_, space_))
    loads_.emplace_back(context_, std::move(rows.feed), std::move(rows.table));
}

// Before anything else depends on the mode: an insert keeps a journal, and an upsert does not.
void Output::settle_mode() {
  if (options_.mode != WriteMode::upsert || options_.if_no_key != IfNoKey::insert || !options_.key.empty() ||
      loads_.size() != 1)
    return;
  const std::optional<Table> target = find_targets(sink(), table_names()).front();
  if (!target && !has_own_sql(options_)) return;
  options_.mode = WriteMode::insert;
  if (!target) return;
  const Schema written = in_context(step_.name, target->name.display(),
                                    [&] { return bind(loads_.front().feed().shape, *target, options_).plan.fields; });
  const auto is_written = [&](const std::string& name) { return std::ranges::contains(written, name, &Field::name); };
  std::vector<Names> keys = target->unique_keys;
  if (!target->key.empty()) keys.insert(keys.begin(), target->key);
  const auto key =
      std::ranges::find_if(keys, [&](const Names& columns) { return std::ranges::all_of(columns, is_written); });
  if (key == keys.end()) return;
  options_.mode = WriteMode::upsert;
  options_.key = *key;
}

std::vector<TableName> Output::table_names() const {
  return {std::from_range, loads_ | std::views::transform(&Load::name)};
}

void Output::describe_targets(bool may_be_missing) {
  const std::vector<std::optional<Table>> tables = find_targets(sink(), table_names());
  auto table = tables.begin();
  for_each_load([&](Load& load) {
    if (*table || !may_be_missing) load.set_target(*table);
    ++table;
  });
}

void Output::open_journal() {
  Run& run = attempt_.run;
  // A ledger is of no use without transactions, and then only a new table needs the answer.
  const bool creates = std::ranges::any_of(loads_, [](const Load& load) { return !load.target(); });
  const bool may_have_tables = (context_.traits.transactions || creates) && sink().may_keep_work_tables(space_);
  const bool may_keep_tables = may_have_tables && context_.traits.transactions;
  context_.may_stage = context_.traits.always_new || (may_have_tables && context_.traits.staged_create);
  const std::string& job = context_.job = job_id(run.pipeline, step_);
  if (options_.mode != WriteMode::insert || context_.traits.always_new) {
    journal_ = open_memory_journal(state_.completed);
    return;
  }
  context_.keys = keys_digest(run.pipeline);
  if (!sink().lock("penstock " + job)) {
    throw Error(ErrorKind::failed, "the same load is already running")
        .hint("wait for it to end; after a crash the server frees it within moments");
  }
  state_.lock = "penstock " + job;
  if (may_keep_tables) state_.ledger = TableName{space_, std::string(kWorkTablePrefix) + job};
  state_.journal_file =
      run.options.home / "checkpoints" /
      (identify(run.pipeline, {options_.endpoint->display(), job}) + (may_keep_tables ? ".ledger" : ".jsonl"));
  if (run.options.restart && !std::exchange(state_.restarted, true)) {
    discard_journal(sink(), state_);
    remove_journal_file(state_);
  }
  sink().keep_notes_in(notes_folder(state_));
  const bool had_rows = state_.has_rows.exchange(true);  // until we have looked
  journal_ = may_keep_tables ? open_target_journal(sink(), *state_.ledger, state_.journal_file)
                             : open_file_journal(sink(), state_.journal_file);
  state_.has_rows = had_rows || !journal_->entries().empty();
}

// Those that a killed run left.
void Output::drop_old_twins() {
  for (const Catalog::Entry& table : sink().list_tables(space_)) {
    if (is_twin(table.name) &&
        std::ranges::any_of(loads_, [&](const Load& load) { return load.owns_twin(table.name); }))
      sink().drop({space_, table.name});
  }
}

void Output::repeat_before() {
  const auto has_after = [](const Step& step) {
    const auto* output = std::get_if<OutputStep>(&step.options);
    return output != nullptr && !output->after.empty();
  };
  if (options_.before.empty() || std::ranges::none_of(attempt_.run.pipeline.steps, has_after)) return;
  const std::filesystem::path notes = notes_folder(state_);
  bool is_complete = true;
  for_each_load([&](const Load& load) { is_complete = is_complete && note_size(sink(), load, notes); });
  if (is_complete) run_statements(options_.before, "before", state_.before_ran);
  for_each_load([&](Load& load) { forget_if_cleared(sink(), load, notes); });
}

void Output::run() {
  state_.started = true;
  open_journal();
  context_.journal = journal_.get();
  if (context_.traits.atomic_writes) drop_old_twins();
  // What an unfinished run committed last may be newer than our first look at the tables.
  if (!journal_->entries().empty()) describe_targets(has_own_sql(options_));
  repeat_before();
  bool resumes = false;
  for_each_load([&](Load& load) { resumes |= load.recall(sink()); });
  if (has_own_sql(options_)) {
    // It may well delete the very rows that a resumed run counts on.
    if (!resumes) run_statements(options_.before, "before", state_.before_ran);
    attempt_.run.progress.tables_created += run_create_sql(sink(), options_, table_names());
    describe_targets(false);
  }
  journal_->prepare(sink());
  const std::vector<std::vector<Load*>> in_order = waves();
  for_each_load([&](Load& load) { load.plan(sink()); });
  for (const std::vector<Load*>& wave : in_order) run_loads(wave, in_order.size() > 1);
}

void Output::forget() {
  if (options_.mode != WriteMode::insert) return;
  open_journal();
  discard_journal(sink(), state_);
  remove_journal_file(state_);
}

void Output::run_after() {
  try {
    run_statements(options_.after, "after", state_.after_ran);
  } catch (Error& error) {
    if (state_.lock.empty() || error.kind() == ErrorKind::cancelled) throw;
    error.hint("the rows are in, and the next run loads none unless `before` removes these, or it has --restart");
    throw;
  }
}

void Output::run_statements(const std::vector<std::string>& statements, const char* option, bool& has_run) {
  if (has_run) return;
  if (statements.empty()) return;
  const auto session =
      open_output(options_, attempt_.context);  // its own, so that a SET cannot change how rows are written
  has_run = true;
  try {
    for (const std::string& statement : statements) session->execute(statement);
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::cancelled) throw;
    // Never retried: only the user knows whether running it twice is safe.
    throw Error(ErrorKind::failed, fmt::format("the `{}` SQL failed: {}", option, error.parts().message))
        .hint(error.parts().hint);
  }
}

void Output::retire_ledger(Sink& sink, const OutputState& state) {
  if (!state.ledger) return;
  copy_ledger(sink, *state.ledger, state.journal_file);
  sink.drop(*state.ledger);
}

void Output::remove_journal_file(const OutputState& state) {
  if (state.journal_file.empty()) return;
  std::error_code absent;
  remove_all(notes_folder(state), absent);
  remove(state.journal_file, absent);
}

void Output::clear_up(Sink& sink, const OutputState& state) {
  for (const TableName& table : state.work_tables) {
    if (sink.lock(creation_lock(table))) sink.drop(table);
  }
  if (state.lock.empty() || !sink.lock(state.lock)) return;
  if (!state.has_rows) {
    discard_journal(sink, state);
  } else if (!state.ledger) {
    open_file_journal(sink, state.journal_file);  // settles a prepared transaction, which would hold its locks
  }
}

}  // namespace penstock
