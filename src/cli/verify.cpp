#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "cli/progress_bar.h"
#include "cli/running.h"
#include "core/strings.h"
#include "pipeline/mistakes.h"

namespace penstock::cli {
namespace {

constexpr int kDiffers = 3;

const char* name_of(Comparison::Difference::Kind kind) {
  constexpr const char* kNames[] = {"missing", "extra", "changed", "unwritable"};
  return kNames[static_cast<size_t>(kind)];
}

void print_line(const std::string& line) { Console::print(line + "\n"); }

void print_text(const Comparison& table) {
  const int64_t differences = table.missing + table.extra + table.changed + table.unwritable;
  if (differences == 0)
    return print_line(fmt::format("{}: {}, all as expected", table.table, format_count(table.rows_found, "row")));
  print_line(fmt::format("{}: {} missing, {} extra, {} changed{}{}", table.table, format_count(table.missing),
                         format_count(table.extra), format_count(table.changed),
                         table.unwritable == 0 ? "" : ", " + format_count(table.unwritable) + " unwritable",
                         table.repaired == 0 ? "" : "; " + format_count(table.repaired) + " repaired"));
  for (const Comparison::Difference& row : table.listed) {
    print_line(fmt::format("  {:<8} {}{}{}", name_of(row.kind), row.key, row.detail.empty() ? "" : ": ", row.detail));
  }
  if (const int64_t rest = differences - std::ssize(table.listed); rest > 0)
    print_line(fmt::format("  and {} more", format_count(rest)));
}

void print_as_json(const std::vector<Comparison>& tables, bool matches) {
  nlohmann::ordered_json result = {{"status", matches ? "ok" : "different"}};
  const std::pair<const char*, int64_t Comparison::*> counts[] = {{"rows_expected", &Comparison::rows_expected},
                                                                  {"rows_found", &Comparison::rows_found},
                                                                  {"missing", &Comparison::missing},
                                                                  {"extra", &Comparison::extra},
                                                                  {"changed", &Comparison::changed},
                                                                  {"unwritable", &Comparison::unwritable},
                                                                  {"repaired", &Comparison::repaired}};
  for (const Comparison& table : tables) {
    nlohmann::ordered_json entry = {{"step", table.step}, {"table", table.table}};
    for (const auto& [name, count] : counts) {
      entry[name] = table.*count;
      result[name] = result.value(name, int64_t{0}) + table.*count;
    }
    entry["differences"] = nlohmann::json::array();
    for (const auto& row : table.listed)
      entry["differences"].push_back({{"kind", name_of(row.kind)}, {"key", row.key}, {"detail", row.detail}});
    result["tables"].push_back(entry);
  }
  print_json(result);
}

int verify(const Given& given, Console& console) {
  const VerifyOptions wanted = {.repair = given.has("--repair"),
                                .delete_extra = given.has("--delete-extra"),
                                .listed = count_argument(given, "--list", 20)};
  if (wanted.delete_extra && !wanted.repair) throw mistake("--delete-extra goes with --repair");
  const Loaded loaded = load_given(given);
  if (!loaded.problems.empty()) return report_findings(console, findings_in(loaded, given.one("FILE")));
  return verify_and_report(loaded.pipeline, wanted, console);
}

}  // namespace

int verify_and_report(const Pipeline& pipeline, const VerifyOptions& wanted, Console& console) {
  const RunOptions options = engine_options(console);
  Progress progress;
  std::vector<Comparison> tables;
  {
    const std::jthread bar = show_progress(console, progress);
    tables = verify_pipeline(pipeline, wanted, options, progress);
  }
  for (Comparison& table : tables)
    std::ranges::sort(table.listed, {}, [](const auto& row) { return std::tuple(row.kind, row.key.size(), row.key); });
  const bool matches = std::ranges::all_of(tables, &Comparison::matches);
  console.json() ? print_as_json(tables, matches) : void(std::ranges::for_each(tables, print_text));
  if (wanted.repair && !wanted.delete_extra && std::ranges::any_of(tables, &Comparison::extra))
    console.say("hint: --delete-extra also deletes the extra rows");
  return matches ? kDone : kDiffers;
}

Command verify_command() {
  return {.name = "verify",
          .summary = "Compare the target with what the pipeline produces now",
          .arguments = {{"FILE", "", "A pipeline, in YAML or JSON", Argument::Count::required},
                        {"--repair", "", "Write the missing and changed rows"},
                        {"--delete-extra", "", "With --repair, also delete rows that the pipeline does not produce"},
                        {"--list", "N", "How many rows of each kind to list (default: 20)"},
                        parameter_argument(),
                        bizdate_argument(),
                        json_argument()},
          .examples =
              "  penstock verify orders.yaml\n"
              "  penstock verify orders.yaml --repair --delete-extra",
          .run = verify};
}

}  // namespace penstock::cli
