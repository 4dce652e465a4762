// The libFuzzer program behind scripts/fuzz: `fuzz --list`, or `fuzz --target=NAME CORPUS|FILE [ARGUMENT]...`.
#include <fmt/format.h>
#include <algorithm>
#include <cstdlib>
#include <fstream>

#include "target.h"

namespace {

const penstock::fuzz::Target* chosen = nullptr;

}  // namespace

// libFuzzer passes over arguments that start with two dashes.
extern "C" int LLVMFuzzerInitialize(const int* count, char*** arguments) {
  const std::vector<std::string> given(*arguments + 1, *arguments + *count);
  const bool lists = std::ranges::contains(given, "--list");
  for (const auto& target : penstock::fuzz::all_targets()) {
    if (lists) fmt::println("{}", target.name);
    if (given.size() >= 2 && given[0] == fmt::format("--target={}", target.name)) chosen = &target;
  }
  if (chosen == nullptr) {
    if (!lists) fmt::println(stderr, "There is no such target. `{} --list` names them.", **arguments);
    std::exit(lists ? 0 : 2);
  }
  for (size_t i = 0; i < chosen->seeds.size() && std::filesystem::is_directory(given[1]); ++i)
    std::ofstream(fmt::format("{}/seed-{}", given[1], i)) << chosen->seeds[i];
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  accepts(*chosen, {data, size});
  return 0;
}
