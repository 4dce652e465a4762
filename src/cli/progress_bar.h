#pragma once

#include <thread>

#include "cli/console.h"
#include "engine/engine.h"

namespace penstock::cli {

// Keeps the console's status line up to date until the thread is destroyed, which does not wait for the next redraw.
// Starts nothing unless standard error is a terminal.
[[nodiscard]] std::jthread show_progress(Console& console, const Progress& progress);

}  // namespace penstock::cli
