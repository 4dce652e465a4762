#pragma once

#include <string>

namespace penstock {

// Whether the name or address is this machine's own, judged without a look-up.
bool is_loopback(const std::string& host);

}  // namespace penstock
