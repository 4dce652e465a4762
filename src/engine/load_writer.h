#pragma once

#include <deque>

#include "engine/conformer.h"
#include "engine/key_clash.h"
#include "engine/load.h"
#include "engine/table_writer.h"

namespace penstock {

// Applies the conformer to the batch, less the rows that `rejects` has to take. False if none was left.
bool conform_good_rows(Conformer& conformer, Batch& batch, const Part& part, Place place, Rejects& rejects);

void take_witness(const WritePlan& plan, const Batch& written, Commit& commit);  // from the first row

// Moves the rows of a planned load into its table, and commits them as its method says.
class LoadWriter {
 public:
  LoadWriter(Load& load, std::span<Sink* const> sinks);
  void run(std::optional<size_t> only_reader);
  void run_on(Cluster& cluster, const Cluster::Work& work);  // whose machines fill the work table
  [[nodiscard]] int64_t rows_written() const;

 private:
  // A session, which lanes take turns at if they outnumber the sessions.
  struct Outlet {
    std::mutex mutex;
    Sink* sink = nullptr;
    std::optional<TableWriter> writer;
    bool in_transaction = false;
    size_t committed_bytes = 0;
    int64_t committed_rows = 0;
    int64_t counted_as_stored = 0;  // Sink::rows_stored() at the last commit
    Names ended_parts;              // since the last commit
    Commit pending;
  };

  void consume(size_t lane, const Part& part, Batch& batch);
  void part_ended(Outlet& outlet, const Part& part, int64_t rows_read);
  void begin(Outlet& outlet);
  void commit(Outlet& outlet);
  void commit_load();
  void merge(Sink& sink);

  Load& load_;
  LoadContext& context_;
  Run& run_;
  const Load::Method method_;
  const std::string table_;
  Binding binding_;  // to the table that the writers fill
  std::deque<Outlet> outlets_;
  std::deque<Conformer> conformers_;  // by lane
  std::optional<KeyClashCheck> clashes_;
  std::atomic<int64_t> rows_read_ = 0;
  int64_t written_by_cluster_ = 0;
};

}  // namespace penstock
