#pragma once

#include <cstdio>
#include <string>

namespace penstock::server {

// Never throws, as standard error may lead to the very disk that is full.
inline void log_error(const std::string& text) {
  static_cast<void>(std::fputs(("error: " + text + "\n").c_str(), stderr));
}

}  // namespace penstock::server
