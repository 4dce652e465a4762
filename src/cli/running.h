#pragma once

#include <string>
#include <vector>

#include "cli/command.h"
#include "cli/report.h"
#include "pipeline/load.h"

// What the commands that load or run a pipeline share.
namespace penstock::cli {

Argument parameter_argument();
Argument bizdate_argument();
Argument restart_argument();
Argument json_argument();
Argument until_argument();

size_t count_argument(const Given& given, const std::string& name, size_t otherwise);

// From -p and --bizdate.
Arguments pipeline_arguments(const Given& given);

// FILE, which is a pipeline or a DataX job, with those arguments.
Loaded load_given(const Given& given, Purpose purpose = Purpose::run);

// The problems of a pipeline file, with their lines and columns.
std::vector<Finding> findings_in(const Loaded& loaded, const std::string& file);

Finding finding_at_step(const Loaded& loaded, const std::string& file, const Error& error);
// Those of FILE or, if it has none, what keeps it from running where the arguments say.
std::vector<Finding> offline_findings(const Loaded& loaded, const Given& given);

std::filesystem::path state_folder();  // $PENSTOCK_HOME, or its default

// From now on SIGINT or SIGTERM asks the engine to stop, and a second one ends the process. Call it once, before any
// thread starts.
RunOptions engine_options(Console& console);

// Runs a pipeline that has no problems, with a progress bar and a summary.
int execute(const Loaded& loaded, const Given& given, Console& console);

int verify_and_report(const Pipeline& pipeline, const VerifyOptions& wanted, Console& console);

// --step, or else the pipeline's only output.
std::string step_argument(const Given& given, const Pipeline& pipeline);

int drop_and_report(const Pipeline& pipeline, Console& console);

}  // namespace penstock::cli
