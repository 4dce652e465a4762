#include <filesystem>

#include "cli/running.h"
#include "datax/job.h"
#include "pipeline/mistakes.h"
#include "server/drafts.h"

namespace penstock::cli {
namespace {

int import_job(const Given& given, Console& console) {
  if (given.one("FORMAT") != "datax") throw unknown("format", given.one("FORMAT"), {"datax"});
  const std::string file = given.one("FILE");
  datax::Translation job = datax::translate(read_document(file), pipeline_arguments(given), datax::Use::import);
  if (!job.problems.empty())
    return report_findings(console, findings_in({.problems = job.problems, .source = job.source}, file));
  job.document.items.insert(job.document.items.begin(),
                            {.kind = Node::Kind::scalar, .text = std::filesystem::path(file).stem(), .key = "name"});
  for (const std::string& notice : job.notices) console.say("notice: " + notice);
  Console::print(server::yaml_of(server::json_of(job.document)));
  return kDone;
}

}  // namespace

Command import_command() {
  return {.name = "import",
          .summary = "Print a DataX job as a pipeline",
          .arguments = {{"FORMAT", "datax", "What the job was written for", Argument::Count::required},
                        {"FILE", "", "The job", Argument::Count::required},
                        parameter_argument()},
          .examples =
              "  penstock import datax orders.json > orders.yaml\n"
              "  penstock import datax orders.json -p \"-Dtable=orders -Dchannels=4\"",
          .run = import_job};
}

}  // namespace penstock::cli
