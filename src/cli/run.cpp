#include "cli/running.h"

namespace penstock::cli {
namespace {

int run(const Given& given, Console& console) {
  const Loaded loaded = load_given(given);
  if (const std::vector<Finding> findings = offline_findings(loaded, given); !findings.empty())
    return report_findings(console, findings);
  return execute(loaded, given, console);
}

}  // namespace

Command run_command() {
  return {
      .name = "run",
      .summary = "Run a pipeline file",
      .arguments = {{"FILE", "", "A pipeline, in YAML or JSON, or a DataX job", Argument::Count::required},
                    parameter_argument(),
                    bizdate_argument(),
                    restart_argument(),
                    json_argument(),
                    until_argument(),
                    {"--spark", "MASTER", "Do the row work on Apache Spark: yarn, k8s://URL or spark://HOST:PORT"},
                    {"--spark-conf", "NAME=VALUE", "A setting for Spark. May be repeated", Argument::Count::repeated}},
      .examples =
          "  penstock run examples/quickstart.yaml\n"
          "  penstock run orders.yaml -p region=east --bizdate 20240131 --json\n"
          "  penstock run orders.yaml --spark yarn --spark-conf spark.executor.instances=8",
      .run = run};
}

}  // namespace penstock::cli
