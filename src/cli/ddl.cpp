#include <fstream>
#include <nlohmann/json.hpp>

#include "cli/running.h"
#include "core/strings.h"
#include "pipeline/mistakes.h"

namespace penstock::cli {
namespace {

constexpr size_t kMaxSqlBytes = size_t{16} << 20;

std::string read_sql_file(const std::string& path) {
  std::ifstream file(path == "-" ? "/dev/stdin" : path, std::ios::binary);
  std::string bytes(kMaxSqlBytes + 1, '\0');
  bytes.resize(file.read(bytes.data(), std::ssize(bytes)).gcount());
  if (bytes.size() > kMaxSqlBytes) throw mistake(shown(path) + " holds more than 16 MB");
  if (!file.eof()) throw mistake("cannot read " + shown(path));
  return normalize_text(bytes);
}

Names displayed(const std::vector<TableName>& tables) {
  Names names;
  for (const TableName& table : tables) names.push_back(table.display());
  return names;
}

const Step& chosen_step(const Pipeline& pipeline, const std::string& name) {
  Names outputs;
  for (const Step& step : pipeline.steps) {
    if (step.name == name) return step;
    if (std::holds_alternative<OutputStep>(step.options)) outputs.push_back(step.name);
  }
  throw unknown("step", name, outputs);
}

int ddl(const Given& given, Console& console) {
  if (given.has("--sql-file") && !given.has("--execute")) throw mistake("--sql-file goes with --execute");
  const Loaded loaded = load_given(given, Purpose::draft);
  if (!loaded.problems.empty()) return report_findings(console, findings_in(loaded, given.one("FILE")));
  const std::string name = step_argument(given, loaded.pipeline);
  const Step& step = chosen_step(loaded.pipeline, name);
  const auto* output = std::get_if<OutputStep>(&step.options);
  std::string edited = output != nullptr && output->create ? output->create->sql : "";
  if (given.has("--sql-file")) edited = read_sql_file(given.one("--sql-file"));
  const bool is_edited = !edited.empty() || given.has("--sql-file");
  const RunOptions options = engine_options(console);

  // The user's own statement may be the answer to a table that cannot be generated, or to a source out of reach.
  Ddl generated;
  if (!is_edited || given.has("--profile") || (console.json() && !given.has("--execute")))
    generated = generate_ddl(loaded.pipeline, step.name, given.has("--profile"), options);
  const std::string sql = is_edited ? std::string(trim(edited)) + "\n" : generated.sql;
  if (!console.json()) Console::print(sql);
  for (const std::string& notice : generated.notices) options.notice(notice);

  std::vector<TableName> created;
  if (given.has("--execute")) created = execute_ddl(loaded.pipeline, step.name, sql, options);
  for (const TableName& table : created) console.say("Created " + printable(table.display()) + ".");
  if (console.json()) {
    print_json({{"system", output != nullptr ? output->system : ""},
                {"tables", displayed(generated.tables.empty() ? created : generated.tables)},
                {"sql", sql},
                {"generated_sql", generated.sql},
                {"notices", generated.notices},
                {"created", displayed(created)}});
  }
  return kDone;
}

}  // namespace

Command ddl_command() {
  return {
      .name = "ddl",
      .summary = "Print the CREATE TABLE for an output, or run it",
      .arguments = {{"FILE", "", "A pipeline, in YAML or JSON", Argument::Count::required},
                    {"--step", "NAME", "The output step (default: the only one)"},
                    {"--profile", "", "Read every row, and size the table by what is there"},
                    {"--execute", "", "Create the table; one that exists is never touched"},
                    {"--sql-file", "PATH", "With --execute: run this edited statement instead; - is standard input"},
                    parameter_argument(),
                    bizdate_argument(),
                    json_argument()},
      .examples =
          "  penstock ddl orders.yaml --step warehouse\n"
          "  penstock ddl orders.yaml --step warehouse --profile --execute",
      .run = ddl};
}

}  // namespace penstock::cli
