// `copy` writes its arguments into a pipeline document, which is then validated and run like any other.
#include <algorithm>
#include <array>

#include "cli/running.h"
#include "connectors/files/file_set.h"
#include "core/strings.h"
#include "pipeline/mistakes.h"
#include "stream/stream.h"

namespace penstock::cli {
namespace {

using Count = Argument::Count;
enum class Section : uint8_t { connections, settings, input, filter, output };

struct Binding {
  Argument argument;
  Section section;
  std::string key;
};

std::vector<Binding> bindings() {
  using enum Section;
  return {
      {{"SOURCE_URL", "", "The database to read, or a CSV, JSON Lines or Parquet file", Count::required},
       connections,
       "source"},
      {{"TARGET_URL", "", "The database to write to, or such a file", Count::required}, connections, "target"},
      {{"--table", "EXPR", "The tables to read: names, ranges, * and !exceptions, separated by ;", Count::repeated},
       input,
       "table"},
      {{"--to", "TABLE", "Union all rows into this table (default: each keeps its name)"}, output, "table"},
      {{"--mode", "insert|upsert|replace", "How rows are written (default: insert)"}, output, "mode"},
      {{"--key", "COLUMNS", "The unique key for upsert (default: the primary key)", Count::repeated}, output, "key"},
      {{"--split-key", "COLUMNS", "Read ranges of these in parallel (default: the primary key)", Count::repeated},
       input,
       "split_key"},
      {{"--filter", "SQL", "Read only the rows that meet this condition"}, input, "filter"},
      {{"--source-table-field", "NAME", "Add a field that holds the source table's name"}, input, "source_table_field"},
      {{"--start", "POSITION", "With --follow: snapshot (default), now, or a position in the log"}, input, "start"},
      {{"--invalid-dates", "reject|null", "For dates such as 0000-00-00 (default: reject)"}, output, "invalid_dates"},
      {{"--nul-bytes", "reject|strip|replace", "For U+0000 in text (default: reject)"}, output, "nul_bytes"},
      {{"--concurrency", "N", "How many splits to copy at once"}, settings, "concurrency"},
      {{"--consistency", "snapshot|per_split", "Whether splits read one moment (default: snapshot)"},
       settings,
       "consistency"},
      {{"--memory", "SIZE", "The budget for rows on their way, such as 512MB"}, settings, "memory"},
      {{"--timeout", "DURATION", "How long a connection may be silent, such as 2m"}, settings, "timeout"},
      {{"--max-rejects", "N", "How many bad rows to set aside, or a share such as 0.5%"}, settings, "max_rejects"},
      {{"--retries", "N", "How often to try again after a transient error"}, settings, "retries"},
  };
}

Node scalar(std::string key, std::string text, size_t at = 0) {
  return {.kind = Node::Kind::scalar, .text = std::move(text), .at = at, .key = std::move(key), .key_at = at};
}

Node map(std::string key, std::vector<Node> items) {
  return {.kind = Node::Kind::map, .items = std::move(items), .key = std::move(key)};
}

bool is_file(const std::string& argument) {
  constexpr std::string_view kExtensions[] = {".csv", ".tsv", ".txt", ".json", ".jsonl", ".ndjson", ".parquet"};
  return !argument.contains("://") && !argument.starts_with("duckdb:") &&
         std::ranges::contains(kExtensions, files::format_extension(argument));
}

// A file is a step's `path`. A log is not filtered by its server, so a stream needs a step for that.
std::vector<Binding> bindings_for(const Given& given) {
  std::vector<Binding> all = bindings();
  for (Binding& binding : all) {
    if (binding.section == Section::connections && is_file(given.one(binding.argument.name)))
      binding = {binding.argument, binding.key == "source" ? Section::input : Section::output, "path"};
    if (binding.key == "filter" && given.has("--follow")) binding = {binding.argument, Section::filter, "where"};
  }
  return all;
}

// A node's place is the position of its binding.
Node value_of(const Binding& binding, size_t at, const Given& given) {
  Node node = scalar(binding.key, given.one(binding.argument.name), at);
  if (binding.argument.count != Count::repeated) return node;
  if (binding.key == "table") return scalar(binding.key, join(given.all(binding.argument.name), ";"), at);
  node.kind = Node::Kind::list;
  for (const std::string& names : given.all(binding.argument.name)) {
    for (const std::string_view name : split(names, ',')) node.items.push_back(scalar("", std::string(trim(name)), at));
  }
  return node;
}

Node build_document(const std::vector<Binding>& all, const Given& given) {
  std::array sections = {map("connections", {}), map("settings", {}),
                         map("", {scalar("name", "source"), scalar("type", "input")}),
                         map("", {scalar("name", "filter"), scalar("type", "filter"), scalar("from", "source")}),
                         map("", {scalar("name", "target"), scalar("type", "output")})};
  for (size_t i = 0; i < all.size(); ++i) {
    if (given.has(all[i].argument.name))
      sections.at(static_cast<size_t>(all[i].section)).items.push_back(value_of(all[i], i, given));
  }
  auto& [connections, settings, input, filter, output] = sections;
  if (connections.find("source") != nullptr) input.items.push_back(scalar("connection", "source"));
  if (connections.find("target") != nullptr)
    output.items.append_range(std::array{scalar("connection", "target"), scalar("create", "true")});
  const bool filters = filter.find("where") != nullptr;
  output.items.push_back(scalar("from", filters ? "filter" : "source"));
  const bool follows = given.has("--follow");
  if (follows) output.items.push_back(scalar("add_columns", "true"));
  Node steps = {.kind = Node::Kind::list, .items = {input, output}, .key = "steps"};
  if (filters) steps.items.insert(steps.items.begin() + 1, filter);
  return map("", {scalar("name", "copy"), scalar("mode", follows ? "stream" : "batch"), connections, settings, steps});
}

// The tables have no part in it, so that more can be added.
std::string stream_name(const Pipeline& pipeline) {
  const auto& input = std::get<InputStep>(pipeline.steps.front().options);
  const auto& output = std::get<OutputStep>(pipeline.steps.back().options);
  const auto place = [](const Endpoint& endpoint) {
    return endpoint.display() + (endpoint.option("schema").empty() ? "" : "/" + endpoint.option("schema"));
  };
  return "from " + place(*input.endpoint) + " to " + place(*output.endpoint) +
         (output.table ? "/" + output.table->display() : "");
}

void check_usage(const Given& given) {
  for (const char* argument : {"--name", "--start", "--drop"}) {
    if (given.has(argument) && !given.has("--follow")) throw mistake(std::string(argument) + " needs --follow");
  }
  const std::string source = given.one("SOURCE_URL"), target = given.one("TARGET_URL");
  const bool reads_file = is_file(source), writes_file = is_file(target);
  if (reads_file && !writes_file && !given.has("--to")) throw mistake("--to is required, to name the file's table");
  if (std::error_code absent; reads_file && std::filesystem::equivalent(source, target, absent))
    throw mistake("the source and the target are the same file");
  if (!reads_file && !given.has("--table")) throw mistake("--table is required", "--table '*' takes every table");
  if (given.has("--follow") && (reads_file || writes_file))
    throw mistake("--follow needs two databases", "a pipeline's output with changes: append writes changes to files");
  const auto is_given = [&](const char* argument) { return given.has(argument); };
  if (std::ranges::count_if(std::array{"--check", "--verify", "--drop"}, is_given) > 1)
    throw mistake("give only one of --check, --verify and --drop");
}

int check(const Pipeline& pipeline, Console& console) {
  std::vector<Finding> findings;
  for (const Error& error :
       (pipeline.mode == RunMode::stream ? check_stream : check_pipeline)(pipeline, engine_options(console))) {
    if (error.kind() == ErrorKind::cancelled) return report_failure(console, error);
    findings.push_back({"copy", std::nullopt, error});
  }
  if (findings.empty()) console.say("No problems.");
  return report_findings(console, findings);
}

int copy(const Given& given, Console& console) {
  check_usage(given);
  const std::vector<Binding> all = bindings_for(given);
  Loaded loaded = load_document(build_document(all, given), ".", pipeline_arguments(given));
  if (loaded.problems.empty()) {
    if (given.has("--follow"))
      loaded.pipeline.name = given.has("--name") ? given.one("--name") : stream_name(loaded.pipeline);
    if (given.has("--follow") && given.has("--filter"))
      loaded.notices.emplace_back("with --follow the filter is DuckDB SQL, in which letter case counts in text");
    if (given.has("--check")) return check(loaded.pipeline, console);
    if (given.has("--verify")) return verify_and_report(loaded.pipeline, {}, console);
    return given.has("--drop") ? drop_and_report(loaded.pipeline, console) : execute(loaded, given, console);
  }
  std::vector<Finding> findings;
  findings.reserve(loaded.problems.size());
  for (const Problem& problem : loaded.problems) {
    findings.push_back({all.at(problem.at).argument.name, std::nullopt, mistake(problem.message, problem.hint)});
  }
  return report_findings(console, findings);
}

}  // namespace

Command copy_command() {
  std::vector<Argument> arguments;
  for (const Binding& binding : bindings()) arguments.push_back(binding.argument);
  arguments.insert(arguments.end(),
                   {parameter_argument(),
                    bizdate_argument(),
                    restart_argument(),
                    json_argument(),
                    {"--check", "", "Report every problem with this copy instead; writes nothing"},
                    {"--verify", "", "Compare the target with the source instead; writes nothing"},
                    {"--follow", "", "Then keep the tables current from the source's log"},
                    until_argument(),
                    {"--name", "NAME", "With --follow: the stream's name (default: from the two URLs)"},
                    {"--drop", "", "With --follow: remove the stream's state and slot instead"}});
  return {.name = "copy",
          .summary = "Copy tables from one database to another, creating those that are missing",
          .arguments = arguments,
          .examples =
              "  penstock copy mysql://etl@db1/shop duckdb:shop.duckdb --table '*'\n"
              "  penstock copy mysql://etl@db1/shop orders.parquet --table orders\n"
              "  penstock copy 'goldendb://etl:${env:PASSWORD}@db1/shop' postgresql://etl@dw/ods \\\n"
              "    --table 'orders_[001-100]' --to orders --mode upsert --filter 'ds = ${bizdate}'",
          .run = copy};
}

}  // namespace penstock::cli
