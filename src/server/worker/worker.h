#pragma once

#include <stop_token>

namespace penstock::server {

// The child's side of server/child.h. `stop` must follow SIGTERM.
void work_for_server(const std::stop_token& stop);

}  // namespace penstock::server
