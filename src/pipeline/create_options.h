#pragma once

#include <optional>

#include "core/create_options.h"
#include "pipeline/option.h"

namespace penstock {

// An output's `create`: true, false, or a map of options.
Value<std::optional<CreateOptions>> create_options();

}  // namespace penstock
