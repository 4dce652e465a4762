#pragma once

#include "engine/graph.h"
#include "spark/line.h"

namespace penstock::spark {

// Gives the graph a feed at each of the order's entries. Those that the task has no rows from are empty.
// The origins have to outlive the feeds.
std::vector<std::unique_ptr<Origin>> open_entries(const Order& order, Attempt& attempt, Line& line, Graph& graph);

}  // namespace penstock::spark
