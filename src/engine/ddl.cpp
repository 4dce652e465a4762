// Creating an output's tables apart from a run.
#include <fmt/format.h>

#include "core/strings.h"
#include "engine/engine.h"
#include "engine/output.h"
#include "engine/profile.h"
#include "engine/table_feeds.h"
#include "pipeline/create_script.h"
#include "sql/create_table.h"
#include "sql/table_rules.h"

namespace penstock {
namespace {

const OutputStep& table_output(const Step& step) {
  const auto* output = std::get_if<OutputStep>(&step.options);
  if (output == nullptr || output->system.empty())
    throw Error(ErrorKind::invalid, "only an output to a database has a table to create").step(step.name);
  return *output;
}

// Defaults are in the source's own SQL, and every row arrives with its values.
void note_defaults(const Table& input, const Table& model, const OutputStep& output, Names& notices) {
  const Binding binding = bind(input, model, output);
  Names names;
  for (size_t i = 0; i < binding.sources.size(); ++i) {
    if (input.fields[binding.sources[i]].has_default) names.push_back(binding.plan.fields[i].name);
  }
  if (!names.empty()) notices.push_back("the source's default for " + join(names) + " is not carried over");
}

TableDefinition define(Attempt& attempt, const TableFeed& rows, const OutputStep& output, bool profiles) {
  const Dialect& dialect = *find_dialect(output.system);
  CreateOptions options = output.create.value_or(CreateOptions());
  Table model = model_for(rows.feed.shape, rows.table, output);
  TableDefinition definition = create_table(dialect, model, options);  // fails before a long scan, if it is going to
  if (profiles) {
    Profile profile = profile_rows(attempt, rows.feed, output, dialect, model);
    if (profile.rows != 0 && table_rules(dialect).spreading.has_buckets) {
      options.lifetime_rows = std::max(options.lifetime_rows.value_or(0), profile.rows);
      options.row_bytes = options.row_bytes.value_or(profile.row_bytes);
    }
    definition = create_table(dialect, model, options);
    definition.reasoning.insert_range(definition.reasoning.begin(), profile.reasoning);
    definition.notices.append_range(profile.notices);
  }
  note_defaults(rows.feed.shape, model, output, definition.notices);
  return definition;
}

}  // namespace

Ddl generate_ddl(const Pipeline& pipeline, const std::string& step, bool profile, const RunOptions& options) {
  const Step& chosen = pipeline.step(step);
  const OutputStep& output = table_output(chosen);
  Progress progress;
  Run run(pipeline, options, progress);
  std::atomic<int64_t> bad_rows = 0;
  run.rejects.divert([&](const Error& /*fault*/, bool is_first_of_row) { bad_rows += is_first_of_row ? 1 : 0; });
  Attempt attempt(run);
  Graph graph(attempt, false);
  Ddl ddl{.system = output.system};
  const std::vector<TableFeed> feeds =
      in_context(step, "", [&] { return table_feeds(graph, chosen, output.table ? output.table->space : ""); });
  for (const TableFeed& rows : feeds) {
    const TableDefinition definition =
        in_context(step, rows.table.display(), [&] { return define(attempt, rows, output, profile); });
    ddl.tables.push_back(rows.table);
    ddl.sql += (ddl.sql.empty() ? "" : "\n") + definition.script();
    for (const std::string& notice : definition.notices)
      ddl.notices.push_back(feeds.size() == 1 ? notice : rows.table.display() + ": " + notice);
  }
  if (bad_rows != 0) ddl.notices.push_back(fmt::format("bad rows left out of the profile: {}", bad_rows.load()));
  return ddl;
}

std::vector<TableName> execute_ddl(const Pipeline& pipeline, const std::string& step, const std::string& sql,
                                   const RunOptions& options) {
  const Step& chosen = pipeline.step(step);
  const OutputStep& output = table_output(chosen);
  return in_context(step, "", [&] {
    if (!output.endpoint) throw Error(ErrorKind::invalid, "creating the table needs a `connection`");
    Progress progress;
    Run run(pipeline, options, progress);
    Attempt attempt(run);
    const auto sink = open_output(output, attempt.context);
    const std::string space = target_space(*sink, output);
    std::vector<TableName> tables;
    if (output.table) {
      tables.push_back({space, output.table->name});
    } else {
      Graph graph(attempt, false);
      for (const TableFeed& rows : table_feeds(graph, chosen, space)) tables.push_back(rows.table);
    }

    const auto scripts = read_create_script(*find_dialect(output.system), sql, tables, sink->default_space());
    tables.clear();
    for (const TableScript& script : scripts) tables.push_back(script.table);
    if (const std::vector<Table> found = sink->describe(tables); !found.empty()) {
      throw Error(ErrorKind::failed, "the table already exists, and is left as it is")
          .table(found.front().name.display())
          .hint("choose another `table`, or drop this one yourself");
    }
    for (const TableScript& script : scripts)
      in_context(step, script.table.display(), [&] { sink->execute(script.sql); });
    return tables;
  });
}

}  // namespace penstock
