#pragma once

#include <vector>

#include "pipeline/option.h"

namespace penstock {

// The keys of an input step that say how to read a file. They fill InputStep::file.
const std::vector<Option>& file_options();

}  // namespace penstock
