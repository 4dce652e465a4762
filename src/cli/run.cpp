#include "cli/running.h"

namespace penstock::cli {
namespace {

int run(const Given& given, Console& console) {
  const Loaded loaded = load_given(given);
  if (!loaded.problems.empty()) return report_findings(console, findings_in(loaded, given.one("FILE")));
  return execute(loaded, given, console);
}

}  // namespace

Command run_command() {
  return {.name = "run",
          .summary = "Run a pipeline file",
          .arguments = {{"FILE", "", "A pipeline, in YAML or JSON, or a DataX job", Argument::Count::required},
                        parameter_argument(),
                        bizdate_argument(),
                        restart_argument(),
                        json_argument(),
                        until_argument(),
                        {"--spark", "MASTER"}},
          .examples =
              "  penstock run examples/quickstart.yaml\n"
              "  penstock run orders.yaml -p region=east --bizdate 20240131 --json",
          .run = run};
}

}  // namespace penstock::cli
