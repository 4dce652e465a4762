#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/batch.h"
#include "core/error.h"

namespace penstock::fuzz {

// The bytes of one trial. Its first lines set the scene, such as a type, and the rest is what the parser reads.
class Input {
 public:
  explicit Input(std::string_view bytes) : rest_(bytes) {}

  std::string line();
  // One of `count` things, by a line of one character: the digits stand for themselves.
  size_t choice(size_t count);
  [[nodiscard]] std::string_view rest() const { return rest_; }
  [[nodiscard]] std::string text() const { return std::string(rest_); }

 private:
  std::string_view rest_;
};

// A parser may refuse any input with an Error, or with the server's Refusal. Any other exception is a finding.
struct Target {
  std::string_view name;
  void (*read)(Input input);
  Names seeds;
  bool is_slow = false;  // it opens a file or a connection
};

using Targets = std::vector<Target>;
Targets value_targets();
Targets pipeline_targets();
Targets job_targets();
Targets database_targets();
Targets service_targets();
Targets change_log_targets();
Targets stored_targets();
Targets spark_targets();
const Targets& all_targets();

bool accepts(const Target& target, std::string_view bytes);

// A finding, unless the property holds.
void require(bool holds, std::string_view property);

// For what must not be refused, such as reading back what was just written.
template <typename Work>
auto surely(Work work) {
  try {
    return work();
  } catch (const Error& error) {
    throw std::logic_error(std::string("refused what it should take: ") + error.what());
  }
}

// For one of several readers of the same input, so that a refusal does not keep it from the others.
template <typename Work>
void perhaps(Work work) {
  try {
    work();
  } catch (const Error&) {
    return;
  }
}

// Requires that each value lies within its column, and prints it as an output would.
void require_sound(const Schema& fields, const Batch& batch);

Names seed_files(std::string_view extension);  // the contents of those that CMake has put beside the program

std::filesystem::path scratch_path(std::string_view name);  // in a folder that goes when the process ends
std::filesystem::path scratch_file(std::string_view name, std::string_view content);

}  // namespace penstock::fuzz
