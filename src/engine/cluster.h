#pragma once

#include "engine/graph.h"
#include "engine/mapping.h"
#include "engine/records.h"

namespace penstock {

// Other machines that do the row work of each load. Planning and the commit stay with the engine on this one.
class Cluster {
 public:
  virtual ~Cluster() = default;

  struct Work {  // the rows of one load
    Attempt& attempt;
    Graph& graph;
    const Step& step;  // the output
    const Feed& feed;
    std::string owner, table;
  };

  // Throws, before anything is written, if the steps cannot be shared out with inputs of these sizes.
  virtual void check(const Run& run, Graph& graph) = 0;
  // Has the machines insert each row once into the work table of `binding`, which `sink` has made.
  // The result has their number, and a witness.
  virtual Commit fill(const Work& work, Sink& sink, const Binding& binding) = 0;
  // Has them send the rows here, to be read in their order. Null if that would leave them nothing to do.
  virtual std::unique_ptr<Origin> collect(const Work& work) = 0;
};

}  // namespace penstock
