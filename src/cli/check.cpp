#include "cli/running.h"
#include "stream/stream.h"

namespace penstock::cli {
namespace {

std::optional<Position> position_of_step(const Loaded& loaded, const std::string& name) {
  for (const Node& step : loaded.document.find("steps")->items) {
    if (step.find("name")->text == name) return position_in(loaded.source, step.at);
  }
  return std::nullopt;
}

int check(const Given& given, Console& console) {
  const std::string file = given.one("FILE");
  const Loaded loaded = load_given(given);
  const RunOptions options = engine_options(console);
  for (const std::string& notice : loaded.notices) options.notice(notice);

  std::vector<Finding> findings = findings_in(loaded, file);
  if (findings.empty() && !given.has("--offline")) {
    for (const Error& error :
         (loaded.pipeline.mode == RunMode::stream ? check_stream : check_pipeline)(loaded.pipeline, options)) {
      if (error.kind() == ErrorKind::cancelled) return report_failure(console, error);
      findings.push_back({file, position_of_step(loaded, error.parts().step), error});
    }
  }
  if (findings.empty())
    console.say(file + ": no problems" + (given.has("--offline") ? " (no database was asked)" : ""));
  return report_findings(console, findings);
}

}  // namespace

Command check_command() {
  return {.name = "check",
          .summary = "Report every problem with a pipeline file; writes nothing",
          .arguments = {{"FILE", "", "A pipeline, in YAML or JSON", Argument::Count::required},
                        {"--offline", "", "Check the file alone, without connecting"},
                        parameter_argument(),
                        bizdate_argument(),
                        json_argument()},
          .examples =
              "  penstock check orders.yaml\n"
              "  penstock check orders.yaml --offline -p region=east",
          .run = check};
}

}  // namespace penstock::cli
