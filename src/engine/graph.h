#pragma once

#include <map>
#include <set>

#include "engine/input.h"
#include "transforms/throttle.h"

namespace penstock {

// The steps of a pipeline as feeds. An input is connected when it is first needed; no row is read here.
class Graph {
 public:
  // `share` has a step with several readers run once, with its rows kept on disk for each of them. Without it, each
  // reads for itself where it can.
  explicit Graph(Attempt& attempt, bool share = true);

  // `from` names a step, or the exit of a route.
  Feed feed_of(const std::string& from);
  // What a step reads at that place in its `from`.
  Feed feed_into(const Step& reader, size_t input);
  // Has it read `feed` there. The pipeline then needs no step of that name.
  void supply(const std::string& reader, size_t input, Feed feed) { supplied_[{reader, input}] = std::move(feed); }
  [[nodiscard]] bool is_shared(const std::string& step) const {
    return readers_.contains(step) && readers_.at(step) > 1;
  }
  // One feed for each table of the input that the step descends from, row by row.
  std::vector<Feed> feeds_by_table(const std::string& from);
  Input& input(const Step& step);
  void connect_servers_before(const Step& step);  // the inputs whose rows reach it, other than files
  // Before feed_of(from): its rows go straight into a table that exists.
  void note_existing_target(const std::string& from) { typed_by_target_.insert(from); }
  [[nodiscard]] int64_t expected_rows() const;  // of the inputs connected so far; 0 if unknown
  [[nodiscard]] const std::map<std::string, Mixing>& mixings() const { return mixings_; }  // of the steps built so far

 private:
  Feed shared(const Step& step);
  Feed build(const Step& step);
  Feed unite(const Step& step);
  template <typename Options>
  Feed gather(const Step& step, const Options& options);
  // Applies a step that works row by row. False if it is of another kind.
  bool extend(Feed& feed, const Step& step);
  void take_exit(Feed& feed, const std::string& from) const;
  template <typename Kind, typename... Arguments>
  Feed add_origin(const Step& step, Arguments... arguments);

  Attempt& attempt_;
  bool share_;
  std::set<std::string> taken_whole_;      // the steps that some output reads other than table by table
  std::map<std::string, size_t> readers_;  // of each step, on the way to such an output
  std::set<std::string> typed_by_target_;
  std::map<std::string, InputStep> input_options_;
  transforms::Workspace workspace_;
  std::map<std::string, transforms::Throttle> throttles_;
  std::map<std::string, std::unique_ptr<Input>> inputs_;
  std::vector<std::unique_ptr<Origin>> origins_;
  std::map<std::string, Feed> feeds_;
  std::map<std::string, Mixing> mixings_;
  std::map<std::pair<std::string, size_t>, Feed> supplied_;
};

}  // namespace penstock
