#pragma once

#include <stop_token>
#include <string>

#include "server/platform.h"

namespace penstock::server {

// Adds the bundled example as a project, unless it is there, and runs it. Returns a line about how that went.
std::string run_demo(Platform& platform, const std::stop_token& stop);

}  // namespace penstock::server
