#pragma once

#include <functional>

#include "datax/draft.h"

namespace penstock::datax {

// One plugin of a job.
struct Plugin {
  std::string system;  // the URL scheme; empty if the JDBC URL decides
  Section parameter;
};

// A reader adds its steps, and gives a flow for each connection, query or path; with `by_table`, for each table.
using Flows = std::vector<Flow>;
Flows read_jdbc(const Plugin& plugin, bool by_table);
Flows read_tablestore(const Plugin& plugin, bool by_table);
Flows read_text_files(const Plugin& plugin, bool by_table);
Flows read_generated(const Plugin& plugin, bool by_table);

// A writer gives, for each of its tables, what adds the output step.
using Outputs = std::vector<std::function<void(Flow)>>;
Outputs write_jdbc(const Plugin& plugin);
Outputs write_stream_load(const Plugin& plugin);
Outputs write_milvus(const Plugin& plugin);
Outputs write_tablestore(const Plugin& plugin);
Outputs write_text_file(const Plugin& plugin);
Outputs write_printed(const Plugin& plugin);

void add_transformer(const Section& transformer, Flow& flow);

// What several plugins share.

// A column of a reader: a field of its input, or else an expression of DuckDB.
struct Pick {
  std::string field, expression;
  std::string type;  // to cast it to, if any
};
// Turns the fields of `flow` into those columns.
void arrange(Draft& draft, Flow& flow, const std::vector<Pick>& picks, size_t at);
Names fields_of(const std::vector<Pick>& picks);  // each once

// Adds an output step that pairs the flow's columns by position with `fields`, or with all of the target's.
Node& add_output(Draft& draft, Flow& flow, Node place, Node fields);

// A pattern of Java's SimpleDateFormat, for strftime.
std::string date_pattern(Draft& draft, const Node& pattern);
// A constant of one of DataX's types, for DuckDB.
std::string constant(const Section& column, const std::string& type, const Node& date_format);

}  // namespace penstock::datax
