#pragma once

#include <filesystem>

#include "engine/load.h"

// A run whose `after` SQL failed has left complete loads, which the next must not add again. But that next run may be
// tomorrow's, whose `before` SQL clears the table for new rows. So it runs `before`, and looks at what that removed.
//
// The table's size is noted in `folder` meanwhile, so that neither a crash nor another run loses the answer.
namespace penstock {

// Ahead of `before`. False unless an earlier run has completed the load, and the account may count the rows.
bool note_size(Sink& sink, const Load& load, const std::filesystem::path& folder);

// Afterwards: has the load start over if its rows have gone. Throws if that cannot be told.
void forget_if_cleared(Sink& sink, Load& load, const std::filesystem::path& folder);

}  // namespace penstock
