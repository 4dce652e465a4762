#pragma once

#include <vector>

#include "core/change_log.h"

namespace penstock::changes {

// For the few events that one step of a log can leave to be given out.
inline LogEvent take_last(std::vector<LogEvent>& pending) {
  const LogEvent last = pending.back();
  pending.pop_back();
  return last;
}

}  // namespace penstock::changes
