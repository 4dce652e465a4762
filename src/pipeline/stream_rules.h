#pragma once

#include <span>

#include "pipeline/graph.h"

namespace penstock {

// Reports what cannot run in a stream or, in a batch pipeline, what applies only to a stream.
void check_stream_rules(std::span<const GraphStep> steps, Scope& scope);

}  // namespace penstock
