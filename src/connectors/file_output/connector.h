#pragma once

#include <memory>

#include "core/connector.h"
#include "core/file_options.h"

namespace penstock::file_output {

// A target whose one table is a file. It is written under a hidden name beside the real one, and renamed when whole.
std::unique_ptr<Sink> open_sink(const FileOutputOptions& options, const SessionContext& context);

}  // namespace penstock::file_output
