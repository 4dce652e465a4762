#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "cli/running.h"
#include "core/strings.h"
#include "pipeline/mistakes.h"

namespace penstock::cli {
namespace {

// One line of limited length, with nothing that a terminal would act on.
std::string cell(const std::optional<std::string>& value) {
  constexpr size_t kWidest = 60;
  if (!value) return "NULL";
  const std::string_view start = first_characters(*value, kWidest);
  return printable(start) + (start.size() < value->size() ? "..." : "");
}

// In terminal columns, of which a Chinese character takes two: fmt pads by those.
size_t display_width(const std::string& text) {
  const size_t field = 2 * text.size();
  return field - (fmt::format("{:{}}", text, field).size() - text.size());
}

void print_table(const Sample& sample) {
  std::vector<Names> lines(2);
  for (const Field& field : sample.fields) {
    lines[0].push_back(cell(field.name));
    lines[1].push_back(cell(to_string(field.type)));
  }
  for (const auto& row : sample.rows) std::ranges::transform(row, std::back_inserter(lines.emplace_back()), cell);
  std::vector<size_t> widths(sample.fields.size());
  for (const Names& line : lines) {
    for (size_t i = 0; i < widths.size(); ++i) widths[i] = std::max(widths[i], display_width(line[i]));
  }
  Names& rule = *lines.emplace(lines.begin() + 2);
  for (const size_t width : widths) rule.emplace_back(width, '-');
  for (Names& line : lines) {
    for (size_t i = 0; i + 1 < widths.size(); ++i) line[i].append(widths[i] - display_width(line[i]), ' ');
    Console::print(join(line, "  ") + "\n");
  }
}

void print_as_json(const Sample& sample) {
  nlohmann::ordered_json result = {{"fields", nlohmann::json::array()}, {"rows", nlohmann::json::array()}};
  for (const Field& field : sample.fields)
    result["fields"].push_back({{"name", field.name}, {"type", to_string(field.type)}, {"nullable", field.nullable}});
  for (const auto& row : sample.rows) {
    nlohmann::ordered_json& object = result["rows"].emplace_back();
    for (size_t i = 0; i < row.size(); ++i)
      object[sample.fields[i].name] = row[i] ? nlohmann::json(*row[i]) : nlohmann::json();
  }
  print_json(result);
}

int preview(const Given& given, Console& console) {
  const Loaded loaded = load_given(given);
  if (!loaded.problems.empty()) return report_findings(console, findings_in(loaded, given.one("FILE")));
  const std::string step = step_argument(given, loaded.pipeline);
  Names names;
  for (const Step& each : loaded.pipeline.steps) names.push_back(each.name);
  if (!std::ranges::contains(names, step.substr(0, step.find('.')))) throw unknown("step", step, names);

  const Sample sample =
      preview_step(loaded.pipeline, step, count_argument(given, "--rows", 20), engine_options(console));
  console.json() ? print_as_json(sample) : print_table(sample);
  return kDone;
}

}  // namespace

Command preview_command() {
  return {.name = "preview",
          .summary = "Show the first rows of a step; writes nothing",
          .arguments = {{"FILE", "", "A pipeline, in YAML or JSON", Argument::Count::required},
                        {"--step", "NAME", "The step to look at (default: the only output)"},
                        {"--rows", "N", "How many rows (default: 20)", Argument::Count::optional, "-n"},
                        parameter_argument(),
                        bizdate_argument(),
                        json_argument()},
          .examples =
              "  penstock preview orders.yaml --step priced\n"
              "  penstock preview orders.yaml --step orders --rows 5 --json",
          .run = preview};
}

}  // namespace penstock::cli
