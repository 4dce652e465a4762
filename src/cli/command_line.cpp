#include <CLI/CLI.hpp>
#include <algorithm>

#include "cli/command.h"
#include "core/strings.h"
#include "pipeline/mistakes.h"

namespace penstock::cli {
namespace {

constexpr const char* kFooter = R"(Examples:
  penstock copy mysql://etl@db1/shop postgresql://etl@dw/shop --table '*'
  penstock run orders.yaml -p region=east
  penstock copy --help

Exit status: 0 done, 1 the run failed, 2 wrong usage or an invalid pipeline.)";

void declare(const Command& command, CLI::App& app) {
  CLI::App* subcommand = app.add_subcommand(command.name, command.summary);
  if (command.summary.empty()) subcommand->group("");
  subcommand->footer("Examples:\n" + command.examples);
  for (const Argument& argument : command.arguments) {
    const std::string names = argument.alias.empty() ? argument.name : argument.alias + "," + argument.name;
    const bool is_switch = argument.value.empty() && names.starts_with('-');
    CLI::Option* option =
        is_switch ? subcommand->add_flag(names)->disable_flag_override() : subcommand->add_option(names);
    option->description(argument.help)
        ->type_name(argument.value)
        ->required(argument.count == Argument::Count::required);
    if (argument.count == Argument::Count::repeated) option->take_all();
  }
}

void check_command_name(const std::string& name, const std::vector<Command>& commands) {
  if (name.starts_with('-') || std::ranges::contains(commands, name, &Command::name)) return;
  Names known;
  for (const Command& command : commands) {
    if (!command.summary.empty()) known.push_back(command.name);
  }
  throw unknown("command", name, known);
}

// Neither the value of an unknown option nor a stray word is quoted: either could be a password.
void refuse_extras(const Names& extras, const Command* command) {
  if (extras.empty()) return;
  const std::string help = "see penstock " + (command != nullptr ? command->name + " " : "") + "--help";
  const auto option = std::ranges::find_if(extras, [](const std::string& extra) { return extra.starts_with('-'); });
  if (option == extras.end())
    throw mistake("too many arguments", "put quotes around one that holds spaces or *; " + help);
  const std::string name = option->substr(0, option->starts_with("--") ? option->find('=') : 2);
  Names known;
  for (const Argument& argument : command != nullptr ? command->arguments : std::vector<Argument>())
    known.push_back(argument.name);
  throw mistake("unknown option " + shown(name), nearest(name, known) ? suggest(name, known) : help);
}

}  // namespace

std::optional<Invocation> parse_command_line(const Names& arguments, const std::vector<Command>& commands) {
  CLI::App app("Penstock moves data between databases, exactly and fast.", "penstock");
  app.get_formatter()->enable_footer_formatting(false);
  app.allow_extras()->require_subcommand(0, 1)->set_version_flag("--version", "penstock " PENSTOCK_VERSION);
  for (const Command& command : commands) declare(command, app);
  app.footer(kFooter);
  if (arguments.empty()) throw mistake("no command was given", "see penstock --help, or try penstock demo");
  if (arguments.front() == "help")
    return parse_command_line(arguments.size() == 1 ? Names{"--help"} : Names{arguments[1], "--help"}, commands);
  check_command_name(arguments.front(), commands);

  const auto found = std::ranges::find(commands, arguments.front(), &Command::name);
  const Command* command = found == commands.end() ? nullptr : &*found;
  try {
    app.parse(Names(arguments.rbegin(), arguments.rend()));
  } catch (const CLI::Success& request) {
    app.exit(request);
    return std::nullopt;
  } catch (const CLI::ParseError& error) {
    refuse_extras(app.remaining(true), command);
    throw mistake(without_passwords(error.what()), "see penstock " + arguments.front() + " --help");
  }
  refuse_extras(app.remaining(true), command);
  if (command == nullptr) throw mistake("the command comes first", "see penstock --help");

  Invocation invocation = {.command = command};
  for (const Argument& argument : command->arguments) {
    const Names& values = app.get_subcommand(command->name)->get_option(argument.name)->results();
    if (values.empty()) continue;
    if (values.size() > 1 && !argument.value.empty() && argument.count != Argument::Count::repeated) {
      throw mistake(argument.name + " is given more than once");
    }
    invocation.given.set(argument.name, values);
  }
  return invocation;
}

}  // namespace penstock::cli
