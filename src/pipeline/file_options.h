#pragma once

#include <vector>

#include "pipeline/option.h"

namespace penstock {

// The keys of an input step that say how to read a file. They fill InputStep::file.
const std::vector<Option>& file_options();
// Those of an output that writes a file, `path` among them.
const std::vector<Option>& file_output_options();

}  // namespace penstock
