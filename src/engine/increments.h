#pragma once

#include <deque>

#include "engine/increment.h"
#include "engine/output.h"

namespace penstock {

// Ties the incremental inputs of one attempt to its outputs: a checkpoint moves only once its rows are committed.
class Increments {
 public:
  // Throws if an output could lose or repeat rows. Writes nothing.
  Increments(Run& run, Graph& graph, std::deque<Output>& outputs);
  void begin();    // before any output runs
  void advance();  // once every output has run

 private:
  struct Entry {
    Increment increment;
    std::vector<Output*> outputs;
    bool all_upsert;

    Entry(const Incremental& options, std::filesystem::path file, const std::string& run, std::vector<Output*> fed,
          bool upserts)
        : increment(options, std::move(file), run, !upserts), outputs(std::move(fed)), all_upsert(upserts) {}
  };
  void add(Input& input, std::vector<Output*> fed);

  Run& run_;
  const Graph& graph_;
  std::deque<Entry> entries_;
};

}  // namespace penstock
