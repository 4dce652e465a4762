// Creating an output's tables apart from a run.
#include <fmt/format.h>

#include "connectors/registry.h"
#include "core/strings.h"
#include "engine/engine.h"
#include "engine/mapping.h"
#include "engine/profile.h"
#include "engine/table_feeds.h"
#include "engine/targets.h"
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

std::vector<TableFeed> feeds_to_define(Graph& graph, const Step& step, const std::string& space) {
  std::vector<TableFeed> feeds = table_feeds(graph, step, space);
  for (TableFeed& rows : feeds) {
    if (table_output(step).changes == Changes::append) rows.feed = {.shape = history_shape(rows.feed.shape)};
  }
  return feeds;
}

// Defaults are in the source's own SQL, and every row arrives with its values.
void note_omissions(const Table& input, const Table& model, const OutputStep& output, Names& notices) {
  const Binding binding = bind(input, model, output);
  Names defaults, indexed;
  for (size_t i = 0; i < binding.sources.size(); ++i) {
    const Field& source = input.fields[binding.sources[i]];
    if (source.has_default) defaults.push_back(binding.plan.fields[i].name);
    if (std::ranges::contains(input.indexed, source.name)) indexed.push_back(binding.plan.fields[i].name);
  }
  if (!defaults.empty()) notices.push_back("the source's default for " + join(defaults) + " is not carried over");
  if (!indexed.empty()) notices.push_back("the source's index on " + join(indexed) + " is not carried over");
}

TableDefinition define(Attempt& attempt, const TableFeed& rows, const OutputStep& output, bool profiles) {
  const Dialect& dialect = *find_dialect(output.system);
  CreateOptions options = output.create.value_or(CreateOptions());
  Table model = model_for(rows.feed.shape, rows.table, output);
  if (!dialect.takes_sql()) return {.statements = {describe_creation(dialect, model, options)}};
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
  note_omissions(rows.feed.shape, model, output, definition.notices);
  return definition;
}

void require_missing(Sink& sink, const std::vector<TableName>& tables) {
  const std::vector<Table> found = sink.describe(tables);
  if (found.empty()) return;
  throw Error(ErrorKind::failed, "the table already exists, and is left as it is")
      .table(found.front().name.display())
      .hint("choose another `table`, or drop this one yourself");
}

// The definition is only for reading, so a change to it could not take effect.
std::vector<TableName> create_without_sql(Attempt& attempt, const Step& step, Sink& sink,
                                          const std::string& definition) {
  const OutputStep& output = table_output(step);
  Graph graph(attempt, false);
  std::vector<TableFeed> feeds = feeds_to_define(graph, step, output.table ? output.table->space : "");
  const auto script = [&](const TableFeed& rows) { return define(attempt, rows, output, false).script(); };
  if (trim(definition) != trim(join_each(feeds, "\n", script)))
    throw Error(ErrorKind::invalid, "this target takes no SQL, so its definition cannot be edited")
        .hint("change the options of `create`");
  std::vector<TableName> tables;
  for (const TableFeed& rows : feeds) tables.push_back({target_space(sink, output), rows.table.name});
  require_missing(sink, tables);
  for (size_t i = 0; i < tables.size(); ++i)
    sink.create(model_for(feeds[i].feed.shape, tables[i], output), output.create.value_or(CreateOptions()),
                std::nullopt);
  return tables;
}

}  // namespace

Ddl generate_ddl(const Pipeline& pipeline, const std::string& step, bool profile, const RunOptions& options) {
  const Step& chosen = pipeline.step(step);
  const OutputStep& output = table_output(chosen);
  if (profile && output.changes == Changes::append)
    throw Error(ErrorKind::invalid, "changes that are still to come cannot be profiled").step(step);
  Progress progress;
  Run run(pipeline, options, progress);
  std::atomic<int64_t> bad_rows = 0;
  run.rejects.divert([&](const Error& /*fault*/, bool is_first_of_row) { bad_rows += is_first_of_row ? 1 : 0; });
  Attempt attempt(run);
  Graph graph(attempt, false);
  Ddl ddl{.system = output.system};
  const std::vector<TableFeed> feeds =
      in_context(step, "", [&] { return feeds_to_define(graph, chosen, output.table ? output.table->space : ""); });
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
    if (!find_dialect(output.system)->takes_sql()) return create_without_sql(attempt, chosen, *sink, sql);
    std::vector<TableName> tables;
    if (output.table) {
      tables.push_back({space, output.table->name});
    } else {
      Graph graph(attempt, false);
      for (const TableFeed& rows : feeds_to_define(graph, chosen, space)) tables.push_back(rows.table);
    }

    const auto scripts = read_create_script(*find_dialect(output.system), sql, tables, sink->default_space());
    tables.clear();
    for (const TableScript& script : scripts) tables.push_back(script.table);
    require_missing(*sink, tables);
    for (const TableScript& script : scripts)
      in_context(step, script.table.display(), [&] { sink->execute(script.sql); });
    return tables;
  });
}

}  // namespace penstock
