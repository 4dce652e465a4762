#pragma once

#include <deque>
#include <future>

#include "stream/receipts.h"
#include "stream/target.h"

namespace penstock::stream {

// Target tables, written through one session and committed together.
class TableDestination {
 public:
  TableDestination(const Context& context, const penstock::Step& output);

  Target& add_target(Rows rows);
  // Binds each target to its table, or to the one that would be created. Writes nothing.
  void describe();
  void check_privileges();
  // Creates the missing tables, and adds to the others those of `new_fields` that they lack.
  void create(const std::function<Names(const Target&)>& new_fields);

  // Before anything is written: finds out whether the tables have the window that was left open.
  void open_receipts(const std::string& name);

  void end_chunk();   // that is not the last of its window
  void end_window();  // writes what is left of it
  void commit();
  void rest(bool is_final);  // what is done between windows, now and then or before the stream ends

  [[nodiscard]] const OutputStep& options() const { return owner_.options; }
  [[nodiscard]] Sink& sink() const { return *sink_; }
  [[nodiscard]] const std::vector<Target*>& targets() const { return in_order_; }  // each after those it refers to
  // Whether the order of changes can decide if the tables accept them.
  [[nodiscard]] bool has_constraints() const { return has_constraints_; }

  const std::string step;

 private:
  [[nodiscard]] std::vector<TableName> table_names() const;
  void order_by_references();
  void on_gathered(size_t bytes);
  void flush(bool is_last = false) { write(take_work(), is_last); }
  void wait();
  void begin(const std::vector<Target*>& busy, bool is_last);
  void advance_counters(bool at_once);
  std::vector<Target*> take_work();
  void write(const std::vector<Target*>& busy, bool is_last);
  template <typename Targets, typename Work>
  void for_each(Targets&& targets, Work work);

  const Context& context_;
  std::unique_ptr<Sink> sink_;
  Target::Owner owner_;
  std::string space_;
  std::deque<Target> targets_;
  std::vector<Target*> in_order_;
  std::set<Target*> written_;  // in this transaction
  std::set<Target*> unadvanced_;
  std::chrono::steady_clock::time_point advanced_at_;
  size_t gathered_bytes_ = 0;
  bool has_constraints_ = false;
  bool minds_order_ = false;  // the tables have constraints, or hold more than we write
  std::optional<Receipts> receipts_;
  bool has_window_ = false, gives_receipt_ = false;  // the open one
  std::future<void> writing_;                        // last, as it uses the others
};

// Writes the rows of each window to a file of its own, named after the first _change_id in it.
class FileDestination : public Node {
 public:
  FileDestination(const Context& context, const penstock::Step& step, Table shape);

  void push(size_t input, Batch& batch) override;
  void truncate(size_t /*input*/, const Label& /*label*/) override {}  // it comes as a row
  void commit();

 private:
  void open(int64_t first_id);

  const Context& context_;
  std::string step_;
  const OutputStep& options_;
  Table shape_, model_;
  Binding binding_;
  std::unique_ptr<Sink> sink_;
  std::optional<Conformer> conformer_;
  std::optional<TableWriter> writer_;
};

}  // namespace penstock::stream
