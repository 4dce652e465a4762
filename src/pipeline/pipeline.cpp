#include "pipeline/pipeline.h"

#include <algorithm>

#include "pipeline/mistakes.h"

namespace penstock {

const Step& Pipeline::step(const std::string& step_name) const {
  const auto found = std::ranges::find(steps, step_named_by(step_name), &Step::name);
  if (found != steps.end()) return *found;
  Names known;
  for (const Step& other : steps) known.push_back(other.name);
  throw unknown("step", step_name, known);
}

}  // namespace penstock
