#pragma once

#include <exception>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <vector>

#include "cli/console.h"
#include "engine/engine.h"
#include "pipeline/document.h"

// How a command ends: lines on standard error, and with --json one object on standard output. Each function that
// returns a number returns the exit status.
namespace penstock::cli {

inline constexpr int kDone = 0, kFailed = 1, kInvalid = 2;

// A problem with a pipeline, and where it is.
struct Finding {
  std::string origin;  // a file, or an argument of the command
  std::optional<Position> position;
  Error error;
};

struct RunResult {
  const Progress& progress;
  double seconds = 0;
  Names notices;
  std::optional<Error> error;
};

void print_json(const nlohmann::ordered_json& json);  // on one line of standard output

Error to_error(const std::exception& exception);

int report_failure(Console& console, const Error& error);
int report_findings(Console& console, const std::vector<Finding>& findings);
int report_run(Console& console, const RunResult& result);
void report_tables_as_json(const std::vector<Table>& tables);

}  // namespace penstock::cli
