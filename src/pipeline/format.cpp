#include "pipeline/format.h"

#include <charconv>
#include <limits>

#include "pipeline/connections.h"
#include "pipeline/mistakes.h"
#include "pipeline/step_type.h"
#include "pipeline/values.h"

namespace penstock {
namespace {

using namespace std::chrono_literals;
using namespace values;

constexpr size_t kFormatVersion = 1;
constexpr size_t kAnyCount = std::numeric_limits<int>::max();

void ignore(const Node& /*node*/, Scope& /*scope*/) {}

void read_version(const Node& node, Scope& scope) {
  const size_t version = integer(1, kAnyCount).read(node, scope);
  if (version > kFormatVersion) {
    throw mistake("the file is in format version " + std::to_string(version) + ", which needs a newer Penstock",
                  "this one reads version " + std::to_string(kFormatVersion));
  }
}

// A default may use the environment, dates and the parameters above it. Null declares one that must be given.
void read_params(const Node& node, Scope& scope) {
  if (node.kind != Node::Kind::map) throw wrong_value(node, scope, "a map of names and values");
  const auto define = [&scope](const Node& entry) {
    if (entry.kind == Node::Kind::null || scope.parameters.defines(entry.key)) return;
    scope.key = entry.key;
    scope.attempt(entry, [&] { scope.parameters.define(entry.key, text().read(entry, scope)); });
  };
  if (const Node* bizdate = node.find("bizdate")) define(*bizdate);
  for (const Node& entry : node.items) {
    if (entry.key != "bizdate") define(entry);
  }
}

Value<RejectLimit> reject_limit() {
  const Value<size_t> count = integer(0, kAnyCount);
  return {.shape = either({count.shape, {.form = Shape::Form::amount, .label = "a percentage"}}),
          .read = [count](const Node& node, Scope& scope) -> RejectLimit {
            const Node value = {.kind = Node::Kind::scalar, .text = text().read(node, scope)};
            if (!value.text.ends_with('%')) return {.rows = static_cast<int64_t>(count.read(value, scope))};
            double percent = -1;
            const char* end = &value.text.back();
            const bool is_number = std::from_chars(value.text.data(), end, percent).ptr == end;
            if (is_number && percent >= 0 && percent <= 100) return {.percent = percent};
            throw wrong_value(value, scope, "a count, or a share from 0% to 100%");
          },
          .show = [](const RejectLimit& limit) { return std::to_string(limit.rows); }};
}

Value<Settings> settings() {
  using S = Settings;
  return group<S>(
      "'settings'",
      {option("concurrency", &S::concurrency, integer(1, 256), "How many splits are read and written at once.",
              {.example = "8", .otherwise = "4; fewer for a target on this machine, if it has under four cores"}),
       option("memory", &S::memory, size(size_t{1} << 20, size_t{1} << 40), "The budget for rows on their way.",
              {.example = "512MB"}),
       option("timeout", &S::timeout, duration(100ms, 24h),
              "How long a connection may be silent, unless the server confirms that it is working on the statement.",
              {.example = "2m"}),
       option("retries", &S::retries, integer(0, 1000),
              "How often to try again after a transient error, with back-off.", {.example = "0"}),
       option("consistency", &S::consistency, consistency(),
              "`snapshot` reads all rows as of one moment. `per_split` gives that up, and always reads in parallel.",
              {.example = "per_split"}),
       option("max_rejects", &S::max_rejects, reject_limit(),
              "How many bad rows, or what share of the rows read, a run may set aside in files instead of failing.",
              {.example = "0.5%"})});
}

Value<Pipeline> declare_pipeline() {
  const auto note_mode = [](RunMode mode, const Node& /*node*/, Scope& scope) {
    scope.is_stream = mode == RunMode::stream;
  };
  const Shape parameter = either({text().shape, {.form = Shape::Form::choice, .choices = {"null"}}});
  return group<Pipeline>(
      "the pipeline",
      {scope_option("version", integer(1, kFormatVersion).shape, "The version of this format.",
                    {.example = "1", .otherwise = "`1`"}, read_version),
       scope_option("params", {.form = Shape::Form::map, .parts = {parameter}},
                    "Defaults for `${name}`. One without a value must be given with `-p`.",
                    {.example = "{region: east}"}, read_params),
       option("name", &Pipeline::name, name(), "The pipeline's name.",
              {.example = "paid_orders", .otherwise = "the file's"}),
       option("mode", &Pipeline::mode, checked(choice<RunMode>({"batch", "stream"}), note_mode),
              "A batch run ends when its inputs do. A [stream](streaming.md) follows their changes.",
              {.example = "batch"}),
       connections_option(),
       option("settings", &Pipeline::settings, settings(), "Limits for the whole run.",
              {.example = "{concurrency: 8}"}),
       option("steps", &Pipeline::steps, step_list(), "The steps, in any order.", {.required = true}),
       scope_option("layout", {.label = "anything"}, "An editor's positions. A run ignores them.", {}, ignore),
       scope_option("$schema", text().shape, "Where a text editor finds the JSON Schema. A run ignores it.", {},
                    ignore)});
}

}  // namespace

const Value<Pipeline>& pipeline_format() {
  static const Value<Pipeline> kFormat = declare_pipeline();
  return kFormat;
}

}  // namespace penstock
