#pragma once

#include "server/platform.h"

// What queues runs unasked. Each is called inside a transaction, which is why a time fires once whatever crashes.
namespace penstock::server {

// If it is due. At its last call, before it changes, no time is left waiting.
void fire_schedule(Platform& platform, const Json& pipeline_id, bool is_last_call = false);

// A production run with the schedule's parameters, as the production account.
int64_t queue_scheduled(Platform& platform, const Json& schedule, const char* trigger, int64_t wall_clock);

void queue_followers(Platform& platform, const Json& run);  // of one that has succeeded
// For a run that has failed: its schedule's retry, or the restart of a stream that was cut off. False if there is none.
bool queue_another_try(Platform& platform, const Json& run, bool was_cut_off);

}  // namespace penstock::server
