#include "cli/command.h"
#include "cli/report.h"
#include "pipeline/reference.h"

namespace penstock::cli {

Command schema_command() {
  return {.name = "schema",
          .summary = "Print the JSON Schema of pipeline files",
          .arguments = {{"--markdown", "", "Print the reference page of the options instead"}},
          .examples = "  penstock schema > pipeline.schema.json",
          .run = [](const Given& given, Console& /*console*/) {
            Console::print(given.has("--markdown") ? options_page() : json_schema());
            return kDone;
          }};
}

}  // namespace penstock::cli
