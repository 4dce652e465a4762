#pragma once

#include "core/connector.h"
#include "pipeline/pipeline.h"

// Reaching the tables of an output step, for runs and streams alike.
namespace penstock {

struct Run;

std::unique_ptr<Sink> open_output(const OutputStep& options, const SessionContext& context);

// For each name, the table if it exists.
std::vector<std::optional<Table>> find_targets(Sink& sink, const std::vector<TableName>& names);

// Tells, once in a run, what a table created for these rows lacks that their source had.
void note_what_is_not_created(Run& run, const Table& rows);

// Runs the part of the output's create.sql that makes missing tables, and returns how many those were.
int64_t run_create_sql(Sink& sink, const OutputStep& options, const std::vector<TableName>& names);

}  // namespace penstock
