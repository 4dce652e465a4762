#pragma once

#include <memory>

#include "core/connector.h"
#include "core/file_options.h"

namespace penstock::files {

// Shows a file, or all that a glob matches, as the only table of the default space. Text files are read through
// once here, to find their types. `context` outlives the result.
std::unique_ptr<Source> open_source(const FileOptions& options, const SessionContext& context);

}  // namespace penstock::files
