#include "cli/running.h"
#include "spark/spark.h"
#include "stream/stream.h"

namespace penstock::cli {
namespace {

int check(const Given& given, Console& console) {
  const std::string file = given.one("FILE");
  const Loaded loaded = load_given(given);
  const RunOptions options = engine_options(console);
  for (const std::string& notice : loaded.notices) options.notice(notice);

  std::vector<Finding> findings = offline_findings(loaded, given);
  if (findings.empty() && !given.has("--offline")) {
    std::vector<Error> errors =
        (loaded.pipeline.mode == RunMode::stream ? check_stream : check_pipeline)(loaded.pipeline, options);
    if (errors.empty() && given.has("--spark")) errors = spark::find_large_joins(loaded.pipeline, options);
    for (const Error& error : errors) {
      if (error.kind() == ErrorKind::cancelled) return report_failure(console, error);
      findings.push_back(finding_at_step(loaded, file, error));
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
                        {"--spark", "MASTER", "Check it for a run on Spark, which is not asked"},
                        parameter_argument(),
                        bizdate_argument(),
                        json_argument()},
          .examples =
              "  penstock check orders.yaml\n"
              "  penstock check orders.yaml --offline -p region=east",
          .run = check};
}

}  // namespace penstock::cli
