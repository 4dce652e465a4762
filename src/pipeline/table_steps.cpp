// The input and output steps.
#include <algorithm>

#include "core/strings.h"
#include "core/time_zone.h"
#include "pipeline/collection_options.h"
#include "pipeline/connections.h"
#include "pipeline/create_options.h"
#include "pipeline/file_options.h"
#include "pipeline/mistakes.h"
#include "pipeline/step_type.h"
#include "pipeline/type_name.h"
#include "pipeline/values.h"

namespace penstock {
namespace {

using namespace values;

constexpr size_t kMaxBatchRows = 1'000'000'000;

// A misspelt key has been reported as such, and should not be missed as well.
bool mentions(const Node& step, const std::string& key) {
  return std::ranges::any_of(step.items, [&key](const Node& entry) { return nearest(entry.key, {key}).has_value(); });
}

void require_known_types(const std::vector<FieldSpec>& fields, const Node& step, Scope& scope) {
  for (const FieldSpec& field : fields) {
    if (field.type || field.type_name.empty()) continue;
    const std::string base = field.type_name.substr(0, field.type_name.find('('));
    scope.report(step.find("fields")->at,
                 mistake("the field " + shown(field.name) + " has the unknown type " + shown(field.type_name),
                         parse_type_name(base) ? "check what is in the parentheses" : suggest(base, type_names())));
  }
}

void check_input(const InputStep& input, const Node& step, Scope& scope) {
  check_collection_options(step, scope);
  const Node* source = nullptr;
  for (const Node& entry : step.items) {
    if (entry.key != "table" && entry.key != "query" && entry.key != "path" && entry.key != "collection") continue;
    if (entry.key == "collection" && step.find("table") != nullptr) continue;  // reported above
    if (source == nullptr) {
      source = &entry;
    } else {
      scope.report(entry.key_at, mistake(shown(entry.key) + " cannot be given together with " + shown(source->key),
                                         "an input reads one of 'table', 'query' and 'path'"));
    }
  }
  if (source == nullptr) {
    if (!mentions(step, "table") && !mentions(step, "query") && !mentions(step, "path")) {
      scope.report(step.at, mistake("an input step needs 'table', 'query' or 'path'"));
    }
    return;
  }
  const auto forbid = [&](const char* key) {
    if (const Node* entry = step.find(key)) {
      scope.report(entry->key_at, mistake(shown(key) + " does not apply to an input that reads a " + source->key));
    }
  };
  if (source->key == "path") {
    for (const char* key : {"connection", "system", "split_key"}) forbid(key);
    require_known_types(input.fields, step, scope);
  } else if (!mentions(step, "connection") && (source->key != "query" || step.find("system") != nullptr)) {
    scope.report(step.at, mistake("an input step that reads a " + source->key + " needs 'connection'"));
  }
  if (source->key == "query") forbid("source_table_field");
  if (source->key == "path") return;
  for (const Option& option : file_options()) forbid(option.name.c_str());
}

void check_output(const OutputStep& output, const Node& step, Scope& scope) {
  check_collection_options(step, scope);
  const bool is_file = step.find("path") != nullptr;
  if (output.create || is_file) require_known_types(output.fields, step, scope);
  const auto forbid = [&](const std::string& key) {
    if (const Node* entry = step.find(key)) {
      scope.report(entry->key_at,
                   mistake(shown(key) + " does not apply to an output that writes a " + (is_file ? "file" : "table")));
    }
  };
  if (is_file) {
    for (const char* key : {"connection", "system", "table", "key", "before", "after"}) forbid(key);
    if (output.mode == WriteMode::upsert)
      scope.report(step.find("mode")->at, mistake("a file is always written whole, so it takes no upsert"));
    return;
  }
  for (const Option& option : file_output_options()) forbid(option.name);
  if (output.create) check_create(output, *step.find("create"), scope);
  const bool is_drafted = scope.purpose == Purpose::draft && step.find("system") != nullptr;
  if (!mentions(step, "connection") && !mentions(step, "path") && !is_drafted)
    scope.report(step.at, mistake("an output step needs 'connection' or 'path'"));
}

Value<std::string> statement() {
  return checked(picked("sql", sql()), [](const std::string& text, const Node& /*node*/, const Scope& scope) {
    if (text.empty()) throw wrong_value({}, scope, "SQL");
  });
}

Value<std::string> time_zone() {
  return checked(name("text"), [](const std::string& zone, const Node& /*node*/, const Scope& /*scope*/) {
    if (zone != kLocalZone) std::ignore = TimeZone(zone);
  });
}

Value<Mapping> mapping() {
  const Value<Mapping::By> by = choice<Mapping::By>({"by_name", "by_row"});
  const Value<Pairs> pairs = map_of(name());
  return {.shape = either({by.shape, pairs.shape}),
          .read = [=](const Node& node, Scope& scope) -> Mapping {
            if (node.kind != Node::Kind::map) return {.by = by.read(node, scope)};
            if (node.items.empty()) throw mistake("the mapping is empty");
            return {.by = Mapping::By::list, .pairs = pairs.read(node, scope)};
          },
          .show = [by](const Mapping& value) { return by.show(value.by); }};
}

Value<Incremental> incremental() {
  using namespace std::chrono_literals;
  using I = Incremental;
  Value<I> value = group<I>(
      "'incremental'",
      {option("field", &I::field, picked("column", name()),
              "A date, a time or an integer that grows as rows are added or changed.",
              {.example = "updated_at", .required = true}),
       option("overlap", &I::overlap, duration(0ms, 24h * 366), "How late after the time in `field` a row may commit.",
              {.example = "1h", .otherwise = "5 minutes; a day for a date"}),
       option("overlap_ids", &I::overlap_ids, integer(0, kMaxBatchRows),
              "For an integer: how far below the highest value a row may commit.",
              {.example = "50000", .otherwise = "1000"})});
  value.shape = either({name().shape, value.shape});
  value.read = [read = value.read](const Node& node, Scope& scope) {
    return node.kind == Node::Kind::map ? read(node, scope) : I{.field = name().read(node, scope)};
  };
  return value;
}

Value<BatchLimits> batch_limits() {
  return group<BatchLimits>("'batch'",
                            {option("rows", &BatchLimits::rows, integer(1, kMaxBatchRows), "The most rows in a batch.",
                                    {.example = "50000", .otherwise = "the target's"}),
                             option("bytes", &BatchLimits::bytes, size(1, size_t{1} << 30), "The most data in a batch.",
                                    {.example = "32MB", .otherwise = "the target's"})});
}

std::vector<Option> both(std::vector<Option> first, const std::vector<Option>& second) {
  first.append_range(second);
  return first;
}

}  // namespace

StepType input_step_type() {
  using I = InputStep;
  return step_type<I>(
      {.name = "input", .description = "Reads tables, a query or files.", .min_inputs = 0, .max_inputs = 0},
      {option("connection", &I::endpoint, connection_name(), "The database to read. A file needs none.",
              {.example = "shop", .systems = "database"}),
       system_option(),
       option("table", &I::table, table_expression(), "The tables to read. Give one of `table`, `query` and `path`.",
              {.example = "\"orders_[001-100];orders_102\"", .systems = "tables"}),
       option("query", &I::query, statement(), "A query to read. Without `connection`, an empty DuckDB runs it.",
              {.example = "SELECT id, total FROM orders", .systems = "sql"}),
       option("path", &I::path, path(),
              "A CSV, JSON Lines or Parquet file, or a glob: see [files](connectors/files.md).",
              {.example = "customers.csv", .systems = "file"}),
       option("split_key", &I::split_key, picked("column", distinct_names()),
              "The columns whose ranges are read in parallel.",
              {.example = "id", .otherwise = "the primary key", .systems = "sql"}),
       option("filter", &I::filter, sql(), "A condition that the source evaluates.", {.example = "ds = ${bizdate}"}),
       option("batch_rows", &I::batch_rows, integer(1, kMaxBatchRows), "The most rows to read at once.",
              {.example = "1024", .otherwise = "by the memory budget"}),
       option("fields", &I::fields, picked("fields", field_list()),
              "The fields to read, in order. Their types apply to a file; a database keeps its own.",
              {.example = "[id, total]", .otherwise = "all"}),
       option("source_table_field", &I::source_table_field, name(), "Adds a field that holds the source table's name.",
              {.example = "shard", .advanced = true}),
       option("incremental", &I::incremental, incremental(),
              "Reads only what is new since the last run: see [incremental](incremental.md).",
              {.example = "updated_at", .advanced = true}),
       option("consistency", &I::consistency, consistency(), "As in `settings`, for this input alone.",
              {.example = "per_split", .otherwise = "the pipeline's", .systems = "sql", .advanced = true}),
       option(
           "start", &I::start, name("text"),
           "In a stream: `snapshot` copies the rows first. `now`, or a position in the log, takes only later changes.",
           {.example = "now", .otherwise = "`snapshot`", .systems = "database", .advanced = true})},
      check_input, both(collection_input_options(), file_options()));
}

StepType output_step_type() {
  using O = OutputStep;
  StepType type = step_type<O>(
      {.name = "output", .description = "Writes rows to a table or a file.", .yields_rows = false},
      {option("connection", &O::endpoint, connection_name(), "The database to write to.",
              {.example = "warehouse", .systems = "database"}),
       system_option(),
       option("table", &O::table, table_name(), "The table that gets all the rows.",
              {.example = "sales.orders", .otherwise = "each source table's own name", .systems = "tables"}),
       option("mode", &O::mode, choice<WriteMode>({"insert", "upsert", "replace"}),
              "On a key that exists, `insert` fails and `upsert` updates the row. `replace` swaps all rows at once.",
              {.example = "upsert"}),
       option("key", &O::key, picked("target_column", distinct_names()),
              "The unique key by which `upsert` finds a row.",
              {.example = "[region, id]", .otherwise = "the primary key", .systems = "database"}),
       option("if_no_key", &O::if_no_key, choice<IfNoKey>({"fail", "insert"}),
              "For `upsert` into one table without `key`: `insert` takes any unique key whose columns are all written, "
              "and inserts if there is none.",
              {.example = "insert", .systems = "sql", .advanced = true}),
       option("mapping", &O::mapping, picked("mapping", mapping()),
              "How input fields meet target fields: by name, by position, or as `target: input` pairs.",
              {.example = "{order_id: id}"}),
       option("fields", &O::fields, picked("fields", field_list()),
              "The target fields to write, in order. Their types, keys and comments apply to `create`.",
              {.example = "[order_id, total]", .otherwise = "all"}),
       option("batch", &O::batch, batch_limits(), "A batch is sent when it reaches either limit.",
              {.example = "{rows: 50000, bytes: 32MB}"}),
       option("create", &O::create, create_options(),
              "Creates the table if it is missing: see [creating tables](create-table.md).",
              {.example = "true", .systems = "database"}),
       option("before", &O::before, one_or_more(statement()), "Runs on the target before any row is written.",
              {.example = "DELETE FROM orders WHERE ds = ${bizdate}", .systems = "sql", .advanced = true}),
       option("after", &O::after, one_or_more(statement()), "Runs on the target once every row is committed.",
              {.example = "ANALYZE orders", .systems = "sql", .advanced = true}),
       option("changes", &O::changes, choice<Changes>({"apply", "append"}),
              "In a stream: `apply` keeps the table equal to the rows, and `append` adds a row for each change.",
              {.example = "append"}),
       option("add_columns", &O::add_columns, boolean(), "In a stream: adds the source's new columns to the table.",
              {.example = "true", .systems = "database", .advanced = true}),
       option("time_zone", &O::time_zone, time_zone(),
              "The zone of a date-time that has none, where it meets one that has. A file gets zoned times on this "
              "clock. `local` is the machine's.",
              {.example = "Asia/Shanghai", .otherwise = "UTC", .advanced = true}),
       option("invalid_dates", &O::invalid_dates, choice<InvalidDates>({"reject", "null"}),
              "What becomes of a date such as 0000-00-00 that the target cannot hold.",
              {.example = "\"null\"", .advanced = true}),
       option("empty_strings", &O::empty_strings, choice<EmptyStrings>({"reject", "null"}),
              "What becomes of empty text in a database that stores it as NULL.",
              {.example = "\"null\"", .systems = "gaussdb opengauss"}),
       option("nul_bytes", &O::nul_bytes, choice<NulBytes>({"reject", "strip", "replace"}),
              "What becomes of U+0000 in text that the target cannot hold.", {.example = "strip", .advanced = true})},
      check_output, both(collection_output_options(), file_output_options()));
  type.read = [read = std::move(type.read)](Step& step, const Node& node, Scope& scope) {
    read(step, node, scope);
    if (scope.dialect != nullptr) std::get<O>(step.options).system = scope.dialect->system;
  };
  return type;
}

}  // namespace penstock
