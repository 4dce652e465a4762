#pragma once

#include <map>

#include "engine/input.h"

namespace penstock {

// The steps of a pipeline as feeds. An input is connected when it is first needed; no row is read here.
class Graph {
 public:
  // `share` has a step with several readers run once, with its rows kept on disk for each of them.
  explicit Graph(Attempt& attempt, bool share = true) : attempt_(attempt), share_(share) {}

  Feed feed_of(const std::string& step);
  // One feed for each table of the input that the step descends from, row by row.
  std::vector<Feed> feeds_by_table(const std::string& step);
  Input& input(const Step& step);
  [[nodiscard]] int64_t expected_rows() const;  // of the inputs connected so far; 0 if unknown

 private:
  Feed build(const Step& step);

  Attempt& attempt_;
  bool share_;
  std::map<std::string, std::unique_ptr<Input>> inputs_;
  std::map<std::string, Feed> feeds_;
};

}  // namespace penstock
