#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "pipeline/option.h"
#include "pipeline/pipeline.h"

// To add a step type: give it a struct in Step::options, declare it with step_type(), and list it in step_types().
namespace penstock {

struct StepRole {
  std::string_view name;  // the value of `type`
  std::string_view description;
  size_t min_inputs = 1, max_inputs = 1;
  bool yields_rows = true;
  bool keeps_tables = true;  // each row that it gives still belongs to one source table
};

struct StepType {
  StepRole role;
  std::vector<Option> options;  // `name`, `type` and `from` included
  // Fills the step, and reports every problem that can be seen without the other steps.
  std::function<void(Step&, const Node&, Scope&)> read;
};

const std::vector<StepType>& step_types();
StepType input_step_type();
StepType output_step_type();

// The list of steps, each after those it reads from.
Value<std::vector<Step>> step_list();

// `options` fill what `options_of` gives. `check` runs after them, for rules that span several.
StepType erased_step_type(StepRole role, std::vector<Option> options, void* (*options_of)(Step&),
                          std::function<void(const Step&, const Node&, Scope&)> check);

template <typename Options>
StepType step_type(StepRole role, std::initializer_list<OptionOf<Options>> options,
                   void (*check)(const Options&, const Node&, Scope&) = nullptr, std::vector<Option> more = {}) {
  more.insert(more.begin(), options.begin(), options.end());
  return erased_step_type(
      role, std::move(more), [](Step& step) -> void* { return &step.options.emplace<Options>(); },
      [check](const Step& step, const Node& node, Scope& scope) {
        if (check != nullptr) check(std::get<Options>(step.options), node, scope);
      });
}

}  // namespace penstock
