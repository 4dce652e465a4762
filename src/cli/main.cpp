#include <algorithm>
#include <cstring>
#include <span>

#include "cli/command.h"
#include "cli/report.h"
#include "cli/system_paths.h"
#include "pipeline/mistakes.h"

namespace penstock::cli {
namespace {

// Other users can read a process's arguments. The value of a parameter or a Spark setting may be a password too.
void hide_secrets(std::span<char*> arguments) {
  bool follows_option = false;
  for (char* argument : arguments) {
    const std::string given = argument;
    const bool is_option = given.starts_with("-p") || given.starts_with("--param") || given.starts_with("--spark-conf");
    const size_t equals = given.find('=', given.starts_with("--") ? given.find('=') + 1 : 0);
    const bool is_parameter = (follows_option || is_option) && equals != std::string::npos;
    const std::string safe = is_parameter ? given.substr(0, equals) + "=***" : without_passwords(given);
    std::strncpy(argument, safe.c_str(), given.size());
    follows_option = given == "-p" || given == "--param" || given == "--spark-conf";
  }
}

int dispatch(const Names& arguments) {
  Console console(std::ranges::contains(arguments, "--json"));
  try {
    const std::vector commands = all_commands();
    const auto invocation = parse_command_line(arguments, commands);
    return invocation ? invocation->command->run(invocation->given, console) : kDone;
  } catch (const std::exception& exception) {
    return report_failure(console, to_error(exception));
  }
}

}  // namespace

std::vector<Command> all_commands() {
  return {run_command(),     copy_command(),      check_command(),  preview_command(), drop_command(),
          ddl_command(),     verify_command(),    tables_command(), import_command(),  schema_command(),
          systems_command(), serve_command(),     demo_command(),   backup_command(),  completion_command(),
          worker_command(),  spark_task_command()};
}

}  // namespace penstock::cli

int main(int argc, char** argv) {
  const std::span arguments(argv + 1, argv + argc);
  const penstock::Names copies(arguments.begin(), arguments.end());
  penstock::cli::hide_secrets(arguments);
  penstock::cli::adopt_system_paths();
  return penstock::cli::dispatch(copies);
}
