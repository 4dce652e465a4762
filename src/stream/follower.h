#pragma once

#include "stream/network.h"

namespace penstock::stream {

// Applies the logs to the targets, window by window. Returns true once it has caught up, if the run asks for that,
// and false when the stream must connect again, as a table has new columns.
// The next `in_order_windows` windows are applied change by change; it counts them down.
bool follow(Context& context, Checkpoint& checkpoint, Network& network, size_t& in_order_windows);

}  // namespace penstock::stream
