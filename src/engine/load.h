#pragma once

#include <future>

#include "engine/cluster.h"
#include "engine/journal.h"
#include "engine/mapping.h"
#include "engine/pump.h"
#include "engine/records.h"

namespace penstock {

// What the loads of one output step share.
struct LoadContext {
  Attempt& attempt;
  const std::string& step;
  const OutputStep& output;
  Graph& graph;
  Sink::Traits traits;
  bool may_stage = false;
  std::string job, keys;  // see job.h
  Journal* journal = nullptr;
  // Told before a work table is made, so that it can be dropped if the run fails.
  std::function<void(const TableName&)> on_work_table;
  std::function<void()> on_all_read;  // told before the commit that completes a load
  std::function<void()> on_commit;    // told when rows may have reached the target for good
};

// Filling one target table from one feed.
class Load {
 public:
  // How the rows get in, such that a failure at any point leaves something that a rerun completes exactly.
  enum class Method : uint8_t {
    staged,      // a new table: filled under a work name by several writers, and renamed when complete
    ranges,      // several writers commit key ranges, each with its journal entry; a rerun does the rest
    atomic,      // one transaction
    repeatable,  // several writers upsert and commit as they go; a rerun does it all again
    merged,  // without transactions, or on a cluster: several writers fill a twin, whose rows one statement takes over
  };

  Load(LoadContext& context, Feed feed, TableName name);

  [[nodiscard]] const TableName& name() const { return name_; }
  [[nodiscard]] const Feed& feed() const { return feed_; }
  [[nodiscard]] const Binding& binding() const { return binding_; }
  [[nodiscard]] const std::optional<Table>& target() const { return target_; }
  // Throws if the rows cannot go to this table or, when there is none, to the one that would be created.
  void set_target(std::optional<Table> target);

  // Compares the journal with the target, and forgets commits whose rows have gone. True if any are left.
  bool recall(Sink& sink);
  [[nodiscard]] std::optional<int64_t> rows_of_earlier_run() const;  // if that one completed the load
  bool has_lost_rows(Sink& sink) const;                              // of those committed, as far as samples tell
  void forget(Sink& sink) const { context_.journal->forget(sink, id_); }
  // Whether it is a work table that some try of this same load made, on a target without transactions.
  [[nodiscard]] bool owns_twin(const std::string& table) const { return table.starts_with(twin_prefix()); }
  void keep_order() { keeps_order_ = true; }  // for a table whose rows refer to earlier ones
  void plan(Sink& sink);

  [[nodiscard]] bool is_done() const { return done_; }
  [[nodiscard]] bool was_done_earlier() const { return done_ && resumed_; }
  [[nodiscard]] bool is_single_part() const {
    return parts_.size() == 1 && writers_ == 1 && feed_.branches.front().origin->is_input;
  }
  [[nodiscard]] size_t readers() const { return std::min(readers_, parts_.size()); }
  [[nodiscard]] size_t writers() const { return writers_; }
  [[nodiscard]] std::string owner() const { return context_.step + "/" + id_; }
  // Has a source's readers log in while the target is being made ready.
  [[nodiscard]] std::future<void> open_readers_early() const;
  void run(std::span<Sink* const> sinks, std::optional<size_t> only_reader, std::future<void> opening = {});

 private:
  friend class LoadWriter;

  [[nodiscard]] std::string entry_name(const char* kind, const Scan& scan) const;
  [[nodiscard]] std::vector<Commit> commits() const;
  bool plan_ranges(Sink& sink);
  [[nodiscard]] bool wants_twin() const;
  [[nodiscard]] const char* obstacle_to_spreading(bool needs_order) const;
  void plan_for_cluster(bool needs_order);
  [[nodiscard]] Cluster::Work cluster_work() const;
  void collect_from_cluster();
  [[nodiscard]] std::string twin_prefix() const;
  [[nodiscard]] TableName work_table_name() const;
  void open_twin(Sink& sink);

  void write(std::span<Sink* const> sinks, std::optional<size_t> only_reader);
  void publish(Sink& sink, const TableName& staged_as);
  Table create(Sink& sink, const std::optional<TableName>& staged_as);

  LoadContext& context_;
  Run& run_;
  Feed feed_;
  TableName name_;
  std::string id_;
  std::optional<Table> target_;
  Table model_;      // if there is no target
  Binding binding_;  // to the target, or to the model
  bool keeps_order_ = false, done_ = false, resumed_ = false;
  bool is_spread_ = false;             // a cluster fills the work table
  std::unique_ptr<Origin> collected_;  // or else it has sent these rows
  int64_t read_before_ = 0;            // by the run; on a cluster its loads go one by one
  Method method_ = Method::atomic;
  std::optional<TableName> work_table_;  // where the rows go first, if staged or merged
  std::vector<Part> parts_;
  size_t readers_ = 1, writers_ = 1;
};

// Held while a table is being created, so that two runs never share its work table.
std::string creation_lock(const TableName& work_table);

}  // namespace penstock
