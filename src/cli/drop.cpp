#include "cli/running.h"
#include "pipeline/mistakes.h"

namespace penstock::cli {
namespace {

int drop(const Given& given, Console& console) {
  const Loaded loaded = load_given(given);
  if (!loaded.problems.empty()) return report_findings(console, findings_in(loaded, given.one("FILE")));
  if (loaded.pipeline.mode != RunMode::stream) throw mistake("only a stream keeps anything to drop");
  return drop_and_report(loaded.pipeline, console);
}

}  // namespace

Command drop_command() {
  return {.name = "drop",
          .summary = "Remove a stream's state and replication slot; its targets stay",
          .arguments = {{"FILE", "", "A pipeline with mode: stream", Argument::Count::required},
                        parameter_argument(),
                        bizdate_argument(),
                        json_argument()},
          .examples = "  penstock drop orders.yaml",
          .run = drop};
}

}  // namespace penstock::cli
