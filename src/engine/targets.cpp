#include "engine/targets.h"

#include <algorithm>
#include <map>

#include "connectors/file_output/connector.h"
#include "connectors/registry.h"
#include "core/error.h"
#include "core/strings.h"
#include "engine/attempt.h"
#include "pipeline/create_script.h"

namespace penstock {

std::unique_ptr<Sink> open_output(const OutputStep& options, const SessionContext& context) {
  return options.endpoint ? open_sink(*options.endpoint, context) : file_output::open_sink(options.file, context);
}

std::vector<std::optional<Table>> find_targets(Sink& sink, const std::vector<TableName>& names) {
  std::map<std::string, Table> found;
  for (Table& table : sink.describe(names)) {
    // A server that ignores the case of names answers with its own spelling.
    const bool asked = std::ranges::contains(names, table.name.name, &TableName::name);
    found.emplace(asked ? table.name.name : "\n" + lower(table.name.name), table);
  }
  std::vector<std::optional<Table>> tables;
  for (const TableName& name : names) {
    auto table = found.find(name.name);
    if (table == found.end()) table = found.find("\n" + lower(name.name));
    tables.push_back(table == found.end() ? std::nullopt : std::optional(table->second));
  }
  return tables;
}

void note_what_is_not_created(Run& run, const Table& rows) {
  if (rows.indexed.empty() && std::ranges::none_of(rows.fields, &Field::has_default)) return;
  run.notice(
      "created tables get the columns, the primary key and comments, but not the source's defaults, auto-increment or "
      "other indexes");
}

int64_t run_create_sql(Sink& sink, const OutputStep& options, const std::vector<TableName>& names) {
  if (!options.create || options.create->sql.empty()) return 0;
  int64_t created = 0;
  for (const TableScript& script :
       read_create_script(*find_dialect(options.system), options.create->sql, names, sink.default_space())) {
    if (!sink.describe({&script.table, 1}).empty()) continue;
    in_context("", script.table.display(), [&] { sink.execute(script.sql); });
    ++created;
  }
  return created;
}

}  // namespace penstock
