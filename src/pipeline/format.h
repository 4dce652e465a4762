#pragma once

#include "pipeline/option.h"
#include "pipeline/pipeline.h"

namespace penstock {

// The declaration of a whole pipeline file.
const Value<Pipeline>& pipeline_format();

}  // namespace penstock
