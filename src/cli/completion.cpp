// The shells' completions, written from the commands' own declarations.
#include <fmt/format.h>
#include <algorithm>

#include "cli/command.h"
#include "cli/report.h"
#include "core/strings.h"
#include "pipeline/mistakes.h"

namespace penstock::cli {
namespace {

using Commands = std::vector<Command>;

// How a shell asks for a file, a folder, or one of some words, which take the place of {}.
struct Spelling {
  std::string_view file, folder, words;
};

bool is_option(const Argument& argument) { return argument.name.starts_with('-'); }
bool is_switch(const Argument& argument) { return is_option(argument) && argument.value.empty(); }

std::string replaced(std::string_view text, char from, std::string_view to) {
  return join_each(split(text, from), to, [](std::string_view part) { return part; });
}

std::string in_quotes(std::string_view text) { return "'" + replaced(text, '\'', "'\\''") + "'"; }

// Empty if nothing can be proposed.
std::string proposal(const Argument& argument, const Spelling& spelling) {
  const std::string& value = argument.value.empty() ? argument.name : argument.value;
  if (value == "FILE" || value == "PATH") return std::string(spelling.file);
  if (value == "FOLDER") return std::string(spelling.folder);
  return value == lower(value) ? fmt::format(fmt::runtime(spelling.words), replaced(value, '|', " ")) : "";
}

Commands visible_commands() {
  Commands commands = all_commands();
  std::erase_if(commands, [](const Command& command) { return command.summary.empty(); });
  for (Command& command : commands) {
    command.arguments.push_back({"--help", "", "Explain the command"});
  }
  return commands;
}

std::string for_bash(const Commands& commands) {
  constexpr Spelling kSpelling = {"compopt -o default", "compopt -o dirnames", "words='{}'"};
  std::string cases;
  for (const Command& command : commands) {
    std::string options, values, positionals;
    for (const Argument& argument : command.arguments) {
      const std::string action = proposal(argument, kSpelling);
      if (is_option(argument)) {
        options += " " + argument.name;
        const std::string alias = argument.alias.empty() ? "" : fmt::format(" | {},{},*", command.name, argument.alias);
        if (!is_switch(argument))
          values += fmt::format("    {},{},*{}) {} ;;\n", command.name, argument.name, alias, action);
      } else {
        // Words are proposed only straight after the command.
        const std::string previous = argument.value.empty() ? "" : command.name + ",";
        positionals += fmt::format("    {},{}*) {} ;;\n", command.name, previous, action);
      }
    }
    cases += fmt::format("{}    {},*,-*) words='{}' ;;\n{}", values, command.name, trim(options), positionals);
  }
  return fmt::format(R"(_penstock() {{
  local word=$2 previous=$3 words=
  ((COMP_CWORD > 1)) || words='{} --help --version'
  ((COMP_CWORD == 1)) || case ${{COMP_WORDS[1]}},$previous,$word in
{}  esac
  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$word")
}}
complete -F _penstock penstock
)",
                     join_each(commands, " ", [](const Command& command) { return command.name; }), cases);
}

std::string zsh_specification(const Argument& argument) {
  constexpr Spelling kSpelling = {"_files", "_files -/", "({})"};
  const std::string action = proposal(argument, kSpelling);
  if (!is_option(argument)) {
    // With no action at all, zsh would show the name instead of completing an option.
    return in_quotes(fmt::format("{}:{}:{}", argument.count == Argument::Count::required ? "" : ":", argument.name,
                                 action.empty() ? "()" : action));
  }
  const std::string repeats = argument.count == Argument::Count::repeated ? "*" : "";
  const std::string rest = fmt::format("[{}]{}", replaced(argument.help, ']', "\\]"),
                                       is_switch(argument) ? "" : fmt::format(":{}:{}", argument.value, action));
  return in_quotes(repeats + argument.name + rest) +
         (argument.alias.empty() ? "" : " " + in_quotes(repeats + argument.alias + rest));
}

std::string for_zsh(const Commands& commands) {
  std::string summaries, cases;
  for (const Command& command : commands) {
    summaries += "    " + in_quotes(command.name + ":" + command.summary) + "\n";
    cases += fmt::format("  {}) _arguments \\\n    {} ;;\n", command.name,
                         join_each(command.arguments, " \\\n    ", zsh_specification));
  }
  return fmt::format(R"(#compdef penstock
if ((CURRENT == 2)); then
  local -a subcommands=(
{}  )
  _describe command subcommands
  return
fi
shift words
((CURRENT--))
case $words[1] in
{}esac
)",
                     summaries, cases);
}

std::string for_fish(const Commands& commands) {
  constexpr Spelling kSpelling = {" -F", " -a '(__fish_complete_directories)'", " -a '{}'"};
  std::string script = "complete -c penstock -f\n";
  for (const Command& command : commands) {
    script += fmt::format("complete -c penstock -n __fish_use_subcommand -a {} -d {}\n", command.name,
                          in_quotes(command.summary));
    for (const Argument& argument : command.arguments) {
      std::string rule = is_switch(argument) ? "" : proposal(argument, kSpelling);
      if (is_option(argument)) {
        if (!is_switch(argument)) rule += rule == kSpelling.file ? " -r" : " -x";
        if (!argument.alias.empty()) rule += " -s " + argument.alias.substr(1);
        rule += " -l " + argument.name.substr(2);
      }
      if (rule.empty()) continue;
      script += fmt::format("complete -c penstock -n '__fish_seen_subcommand_from {}'{} -d {}\n", command.name, rule,
                            in_quotes(argument.help));
    }
  }
  return script;
}

int print_completion(const Given& given, Console& /*console*/) {
  const std::string shell = given.one("SHELL");
  const auto write = shell == "bash" ? for_bash : shell == "zsh" ? for_zsh : shell == "fish" ? for_fish : nullptr;
  if (write == nullptr) throw unknown("shell", shell, {"bash", "zsh", "fish"});
  Console::print(write(visible_commands()));
  return kDone;
}

}  // namespace

Command completion_command() {
  return {.name = "completion",
          .summary = "Print the completions for a shell",
          .arguments = {{"SHELL", "bash|zsh|fish", "The shell", Argument::Count::required}},
          .examples =
              "  source <(penstock completion bash)\n"
              "  penstock completion fish > ~/.config/fish/completions/penstock.fish",
          .run = print_completion};
}

}  // namespace penstock::cli
