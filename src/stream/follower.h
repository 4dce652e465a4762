#pragma once

#include "stream/network.h"

namespace penstock::stream {

// Collapsing a window's changes can trip a constraint of a target. The window is then tried again change by change.
struct Conflicts {
  bool is_pending = false;  // the open window has had one
  size_t wary_windows = 0;  // so many more are written change by change if they are small, as another is likely
};

// Applies the logs to the targets, window by window. It has caught up only if the run asks for that.
Outcome follow(Context& context, Checkpoint& checkpoint, Network& network, Conflicts& conflicts);

}  // namespace penstock::stream
