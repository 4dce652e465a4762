#pragma once

#include <vector>

#include "pipeline/step_type.h"

namespace penstock {

struct GraphStep {
  Step step;
  const Node* node = nullptr;
  const StepRole* role = nullptr;  // none if its type is not known
};

// Puts each step after those it reads from, and reports what is wrong between steps. `list` is where they are written.
std::vector<Step> order_steps(std::vector<GraphStep> steps, const Node& list, Scope& scope);

}  // namespace penstock
