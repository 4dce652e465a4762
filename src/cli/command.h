#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "cli/console.h"
#include "core/types.h"

// Commands are plain data, so that only command_line.cpp has to compile the parser.
namespace penstock::cli {

struct Argument {
  enum class Count : uint8_t { optional, required, repeated };
  std::string name;   // "--table", or "FILE" for a positional one
  std::string value;  // "EXPR", or the words that it may be, as "a|b"; empty for a switch
  std::string help;
  Count count = Count::optional;
  std::string alias;  // "-p"
};

// The arguments that were given, by name.
class Given {
 public:
  void set(const std::string& name, Names values) { values_[name] = std::move(values); }
  [[nodiscard]] bool has(const std::string& name) const { return values_.contains(name); }
  [[nodiscard]] Names all(const std::string& name) const { return has(name) ? values_.at(name) : Names(); }
  [[nodiscard]] std::string one(const std::string& name) const { return values_.at(name).back(); }

 private:
  std::map<std::string, Names> values_;
};

struct Command {
  std::string name, summary;  // without a summary, it is hidden
  std::vector<Argument> arguments;
  std::string examples;
  int (*run)(const Given&, Console&);  // returns the exit status, or throws an Error
};

Command run_command();
Command copy_command();
Command check_command();
Command preview_command();
Command drop_command();
Command ddl_command();
Command verify_command();
Command tables_command();
Command import_command();
Command schema_command();
Command systems_command();
Command serve_command();
Command demo_command();
Command backup_command();
Command worker_command();
Command spark_task_command();
Command completion_command();

std::vector<Command> all_commands();

struct Invocation {
  const Command* command;
  Given given;
};

// Nothing if the arguments asked for help or the version, which has been printed. Throws for wrong usage.
std::optional<Invocation> parse_command_line(const Names& arguments, const std::vector<Command>& commands);

}  // namespace penstock::cli
