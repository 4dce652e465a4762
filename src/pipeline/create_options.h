#pragma once

#include <optional>

#include "pipeline/option.h"
#include "pipeline/pipeline.h"

namespace penstock {

// An output's `create`: true, false, or a map of options.
Value<std::optional<CreateOptions>> create_options();

// Reports what is wrong with `output.create`, written at `node`, in the light of the step's other options.
void check_create(const OutputStep& output, const Node& node, Scope& scope);

}  // namespace penstock
