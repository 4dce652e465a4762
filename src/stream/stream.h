#pragma once

#include "engine/engine.h"

// A pipeline in stream mode. follower.cpp says why it is right after any crash.
namespace penstock {

// Runs until it is stopped, which is no failure, or has caught up if the options ask for that.
void run_stream(const Pipeline& pipeline, const RunOptions& options, Progress& progress);

// As check_pipeline, with what following the logs needs.
std::vector<Error> check_stream(const Pipeline& pipeline, const RunOptions& options);

// Removes the stream's state, and what it keeps on its sources. The targets stay.
void drop_stream(const Pipeline& pipeline, const RunOptions& options);

}  // namespace penstock
