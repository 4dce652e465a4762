#pragma once

#include <string>

#include "server/api/route.h"

namespace penstock::server {

// In Prometheus's text format, for the projects that the user can see.
std::string metrics_text(const Call& call);

}  // namespace penstock::server
