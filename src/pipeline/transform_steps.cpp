#include "pipeline/transform_steps.h"

#include "pipeline/mistakes.h"
#include "pipeline/type_name.h"
#include "pipeline/values.h"

namespace penstock {
namespace {

using namespace std::chrono_literals;
using namespace values;

constexpr size_t kMaxInputs = 1000;
constexpr size_t kMaxRate = size_t{1} << 40;

Value<decltype(SelectStep::cast)> casts() {
  const Value<Pairs> written = map_of(checked(name("type"), [](const std::string& type, const Node&, const Scope&) {
    if (!parse_type_name(type)) throw unknown("type", type, type_names());
  }));
  return {.shape = written.shape, .read = [read = written.read](const Node& node, Scope& scope) {
            decltype(SelectStep::cast) types;
            for (const auto& [field, type] : read(node, scope)) types.emplace_back(field, *parse_type_name(type));
            return types;
          }};
}

void check_select(const SelectStep& select, const Node& step, Scope& scope) {
  if (select.numbered && scope.is_stream)
    scope.report(step.find("numbered")->key_at,
                 mistake("a stream cannot number its fields, as a new column would move them"));
  if (step.find("keep") != nullptr && step.find("drop") != nullptr) {
    scope.report(step.find("drop")->key_at, mistake("'drop' cannot be given together with 'keep'"));
  }
}

void check_throttle(const ThrottleStep& /*throttle*/, const Node& step, Scope& scope) {
  if (step.find("rows_per_second") == nullptr && step.find("bytes_per_second") == nullptr) {
    scope.report(step.at, mistake("a throttle step needs 'rows_per_second' or 'bytes_per_second'"));
  }
}

void check_join(const JoinStep& join, const Node& step, Scope& scope) {
  const auto refuse_if = [&](bool is_wrong, const char* key, const std::string& why) {
    if (is_wrong && step.find(key) != nullptr) scope.report(step.find(key)->key_at, mistake(shown(key) + " " + why));
  };
  const bool keeps_right = join.kind == JoinKind::right || join.kind == JoinKind::full;
  refuse_if(join.as_of.size() > 1, "as_of", "takes one pair of fields");
  refuse_if(join.lookup, "as_of", "cannot be given together with 'lookup'");
  refuse_if(keeps_right, "as_of", "needs an inner or a left join");
  refuse_if(keeps_right && join.lookup, "lookup", "needs an inner or a left join");
  refuse_if(join.as_of.empty(), "delay", "applies only with 'as_of'");
  refuse_if(!join.lookup, "cache", "applies only with 'lookup'");
}

void check_aggregate(const AggregateStep& aggregate, const Node& step, Scope& scope) {
  if (aggregate.by.empty() && step.find("fields") == nullptr) {
    scope.report(step.at, mistake("an aggregate step needs 'by' or 'fields'"));
  }
}

std::vector<StepType> row_step_types() {
  return {
      step_type<FilterStep>(
          {.name = "filter", .description = "Keeps the rows that meet a condition."},
          {option("where", &FilterStep::where, filled(sql()), "The condition. A row for which it is NULL is dropped.",
                  {.example = "status = 'paid'", .required = true})}),
      step_type<ComputeStep>({.name = "compute", .description = "Adds or replaces fields."},
                             {option("fields", &ComputeStep::fields, filled(map_of(filled(sql()))),
                                     "Each field's [expression](transforms.md#expressions).",
                                     {.example = "{total: price * quantity}", .required = true})}),
      step_type<SelectStep>(
          {.name = "select", .description = "Chooses, renames and converts fields."},
          {option("keep", &SelectStep::keep, picked("column", filled(distinct_names())),
                  "The fields to keep, in order.", {.example = "[id, total]", .otherwise = "all"}),
           option("drop", &SelectStep::drop, picked("column", distinct_names()), "The fields to leave out.",
                  {.example = "[note]"}),
           option("rename", &SelectStep::rename, map_of(name()), "New names, as `old: new` pairs.",
                  {.example = "{id: order_id}"}),
           option("cast", &SelectStep::cast, casts(), "New types. A value that would change is a bad row.",
                  {.example = "{total: \"decimal(12,2)\"}"}),
           option("numbered", &SelectStep::numbered, boolean(),
                  "First names the fields by position: `column_1`, `column_2` and so on.",
                  {.example = "true", .advanced = true})},
          check_select),
      step_type<RouteStep>(
          {.name = "route", .description = "Sends each row to one of two exits, read as `NAME.true` and `NAME.false`."},
          {option("where", &RouteStep::where, filled(sql()),
                  "The condition. A row for which it is NULL takes the false exit.",
                  {.example = "total >= 1000", .required = true})}),
      step_type<UnionStep>({.name = "union",
                            .description = "Gives the rows of several steps, with their fields matched by name.",
                            .min_inputs = 2,
                            .max_inputs = kMaxInputs,
                            .keeps_tables = false},
                           {}),
      step_type<ThrottleStep>({.name = "throttle", .description = "Limits how fast rows pass."},
                              {option("rows_per_second", &ThrottleStep::rows_per_second, integer(1, 1'000'000'000),
                                      "The most rows in a second.", {.example = "5000", .otherwise = "any"}),
                               option("bytes_per_second", &ThrottleStep::bytes_per_second, size(1, kMaxRate),
                                      "The most data in a second.", {.example = "10MB", .otherwise = "any"})},
                              check_throttle)};
}

std::vector<StepType> table_step_types() {
  using D = DeduplicateStep;
  return {
      step_type<JoinStep>(
          {.name = "join",
           .description = "Pairs the rows of two steps, the left and the right, that have equal keys.",
           .min_inputs = 2,
           .max_inputs = 2,
           .keeps_tables = false},
          {option("kind", &JoinStep::kind, choice<JoinKind>({"inner", "left", "right", "full"}),
                  "Whose rows stay without a match.", {.example = "left"}),
           option("match", &JoinStep::match, picked("column", filled(map_of(name()))),
                  "The fields that must be equal, as `left: right` pairs.",
                  {.example = "{customer_id: id}", .required = true}),
           option("as_of", &JoinStep::as_of, filled(map_of(name())),
                  "Takes the right row that held at the left's time, as one `left: right` pair of time fields.",
                  {.example = "{ordered_at: valid_from}", .advanced = true}),
           option("delay", &JoinStep::delay, duration(0ms, 24h * 366),
                  "With `as_of` in a stream: how late a right row may come and still correct earlier results.",
                  {.example = "10m", .advanced = true}),
           option("lookup", &JoinStep::lookup, boolean(),
                  "In a stream: looks the right side up as it is now, instead of following its changes.",
                  {.example = "true"}),
           option("cache", &JoinStep::cache, duration(0ms, 24h * 366),
                  "With `lookup`: how long a row that was looked up may be used again.",
                  {.example = "1m", .otherwise = "for the changes that came together", .advanced = true})},
          check_join),
      step_type<AggregateStep>(
          {.name = "aggregate", .description = "Gives one row for each group of rows.", .keeps_tables = false},
          {option("by", &AggregateStep::by, picked("column", distinct_names()),
                  "The fields that the rows of a group share.", {.example = "[region]", .otherwise = "one group"}),
           option("fields", &AggregateStep::fields, filled(map_of(filled(sql()))),
                  "Each field's aggregate [expression](transforms.md#expressions).",
                  {.example = "{revenue: sum(total)}"})},
          check_aggregate),
      step_type<D>({.name = "deduplicate", .description = "Keeps one row for each key.", .keeps_tables = false},
                   {option("key", &D::key, picked("column", filled(distinct_names())),
                           "The fields that make two rows the same.", {.example = "[id]", .otherwise = "all"}),
                    option("keep", &D::keep, choice<Keep>({"first", "last"}), "Which row stays.", {.example = "last"}),
                    option("order_by", &D::order_by, picked("column", distinct_names()),
                           "The fields that order the rows of a key. `desc` may follow each.",
                           {.example = "updated_at", .otherwise = "the order read"})}),
      step_type<SqlStep>(
          {.name = "sql",
           .description = "Runs one DuckDB query, in which each step of `from` is a table.",
           .max_inputs = kMaxInputs,
           .keeps_tables = false},
          {option("query", &SqlStep::query, picked("sql", filled(sql())), "The SELECT.",
                  {.example = "SELECT region, count(*) AS n FROM orders GROUP BY region", .required = true})})};
}

}  // namespace

std::vector<StepType> transform_step_types() {
  std::vector<StepType> types = row_step_types();
  types.append_range(table_step_types());
  types.append_range(secret_step_types());
  types.push_back(embed_step_type());
  return types;
}

}  // namespace penstock
