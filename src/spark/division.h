#pragma once

#include <deque>

#include "engine/cluster.h"
#include "engine/spool.h"
#include "spark/protocol.h"

namespace penstock::spark {

// How many tries may be connected to the databases at once.
size_t most_at_once(const Run& run);

// The rows of one load, divided into tasks.
//
// From the output upstream, the tasks take every step until an input. They read that themselves if they can do so at
// one moment. Whatever has to be read once is read by the coordinator, to its disk, and served from there: any other
// input, a step with several readers, and the small side of a join.
class Division {
 public:
  explicit Division(const Cluster::Work& work);  // reads no row

  // Whether the tasks would only hand back the rows that they are served.
  [[nodiscard]] bool is_idle() const { return steps_.empty() && !inlets_.front().moment; }
  void plan();

  [[nodiscard]] size_t size() const { return tasks_.size(); }
  [[nodiscard]] const Scan& scan_of(size_t task) const { return tasks_[task].piece->scan; }
  // These two are thread-safe. The order lacks what depends on the try, and on where the rows go.
  [[nodiscard]] Order order_for(size_t task) const;
  void read_chunk(size_t chunk, PackedRows& out) const;

  void evict_from_sources(const std::string& token) const;

 private:
  struct Inlet {
    Entry entry;
    Feed feed;
    bool is_side = false;
    std::vector<size_t> sides;          // that its rows are joined with
    Input* input = nullptr;             // if the feed is no more than that
    std::optional<std::string> moment;  // if the tasks read the input
    size_t begin = 0, end = 0;          // the chunks of a side
    std::optional<size_t> first_task;   // to be given a side
  };
  struct Task {
    size_t inlet;
    const Origin::Piece* piece;
    Split split;
    size_t begin = 0, end = 0;  // chunks, if served
  };

  void follow(const Step& reader, size_t input, std::vector<size_t> sides);
  Inlet& add_inlet(const Step& reader, size_t input, Feed feed, std::vector<size_t> sides);
  Feed feed_of_input(Input& input) const;
  void choose_reader(Inlet& inlet);
  [[nodiscard]] size_t lanes_for_bytes(int64_t bytes) const;
  void plan_fetched(size_t index);
  void plan_served(size_t index);
  Spool& spool(const Inlet& inlet);

  const Cluster::Work& work_;
  Run& run_;
  std::set<std::string> steps_;
  std::vector<Inlet> inlets_;
  std::deque<Spool> spools_;
  std::vector<std::pair<const Spool*, RowFile::Chunk>> chunks_;
  std::vector<Task> tasks_;
};

}  // namespace penstock::spark
