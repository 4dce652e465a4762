#pragma once

#include "stream/network.h"

// Bringing in the rows that a table had before it was followed.
namespace penstock::stream {

// Notes in the checkpoint what is to be copied, and how. Throws if a target's rows stand in the way.
void plan_copies(Checkpoint& checkpoint, Network& network);

// Does, or resumes, what is planned. The logs must have their marks.
void run_copies(const Context& context, Checkpoint& checkpoint, Network& network);

}  // namespace penstock::stream
