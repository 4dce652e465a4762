#pragma once

#include <deque>

#include "engine/graph.h"
#include "engine/load.h"

namespace penstock {

// What one try of an output step leaves for the next, and for clearing up.
struct OutputState {
  bool started = false, before_ran = false, after_ran = false, restarted = false;
  LedgerEntries completed;  // the journal of an upsert or a replace

  std::mutex mutex;
  std::set<TableName> work_tables;
  std::optional<TableName> ledger;
  std::filesystem::path journal_file;  // the journal itself, or the last copy of the ledger
  std::string lock;
  std::atomic<bool> has_rows = false;  // whether the journal may be vouching for any
};

// An output step, connected: one load for each of its target tables.
class Output {
 public:
  // Writes nothing, and throws if a load cannot work.
  Output(Attempt& attempt, Graph& graph, const Step& step, OutputState& state);

  [[nodiscard]] std::deque<Load>& loads() { return loads_; }
  Sink& sink() { return *sinks_.front(); }
  [[nodiscard]] const Step& step() const { return step_; }
  [[nodiscard]] const OutputStep& options() const { return options_; }
  [[nodiscard]] bool has_committed() const { return state_.has_rows; }  // in some try of this run, perhaps
  void on_all_read(std::function<void()> work) { context_.on_all_read = std::move(work); }
  void run();
  void run_after();
  void forget();  // removes the journal of an earlier run
  void finish() { retire_ledger(sink(), state_); }

  // Once every output is complete the journal has done its work. Its file goes last of all.
  static void retire_ledger(Sink& sink, const OutputState& state);
  static void remove_journal_file(const OutputState& state);
  // After a failure: drops work tables, and a journal that vouches for nothing.
  static void clear_up(Sink& sink, const OutputState& state);

 private:
  void add_loads(Graph& graph);
  void settle_mode();
  void describe_targets(bool may_be_missing);
  void open_journal();
  void drop_old_twins();
  void repeat_before();
  [[nodiscard]] std::vector<TableName> table_names() const;
  void run_statements(const std::vector<std::string>& statements, const char* option, bool& has_run);
  std::vector<std::vector<Load*>> waves();
  void run_loads(const std::vector<Load*>& wave, bool has_more);
  std::vector<Sink*> sinks(size_t wanted);
  template <typename Work>
  void for_each_load(Work work);

  Attempt& attempt_;
  const Step& step_;
  OutputStep options_;  // with `if_no_key` settled
  OutputState& state_;
  std::vector<std::unique_ptr<Sink>> sinks_;
  LoadContext context_;
  std::string space_;
  std::unique_ptr<Journal> journal_;
  std::deque<Load> loads_;
};

}  // namespace penstock
