#pragma once

#include "engine/graph.h"

namespace penstock {

// The rows that go to one table of an output.
struct TableFeed {
  TableName table;
  Feed feed;
};

// One, unless each source table goes to a table of its own name. The tables are in `space`.
std::vector<TableFeed> table_feeds(Graph& graph, const Step& output_step, const std::string& space);

// The rows of an output with `changes: append`: three more fields come first, and the first is their key.
Table history_shape(const Table& input);

// The database or schema that an output writes to.
std::string target_space(Sink& sink, const OutputStep& output);

}  // namespace penstock
