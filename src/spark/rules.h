#pragma once

#include "engine/graph.h"

namespace penstock::spark {

// The input of a join that every task gets whole. Throws if there is none.
size_t small_side(const Run& run, Graph& graph, const Step& join);
void check_joins(const Run& run, Graph& graph);

// For a small side whose size was not known until it had been read.
Error too_large(const Run& run, const Step& join, const std::string& side);

}  // namespace penstock::spark
