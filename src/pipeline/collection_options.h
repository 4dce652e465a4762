#pragma once

#include <vector>

#include "pipeline/option.h"
#include "pipeline/pipeline.h"

// The options of an input or an output whose connection is to Milvus.
namespace penstock {

std::vector<Option> collection_input_options();
std::vector<Option> collection_output_options();

// Reports those options in a step of another system, and in a step of Milvus the ones that need SQL.
void check_collection_options(const Node& step, Scope& scope);

}  // namespace penstock
