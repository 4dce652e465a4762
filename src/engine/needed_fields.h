#pragma once

#include <optional>

#include "pipeline/pipeline.h"
#include "transforms/query.h"

namespace penstock {

// All that the steps after an input ask of it, if one of them leaves its other fields behind. Nothing otherwise.
std::optional<transforms::FieldNames> needed_fields(const Pipeline& pipeline, const Step& input,
                                                    transforms::Workspace& workspace);

}  // namespace penstock
