#pragma once

#include "datax/draft.h"

// What a job says outside its plugins.
namespace penstock::datax {

struct Speed {
  int64_t rows = 0, bytes = 0;  // in a second; 0: any
  size_t at = 0;
  bool names_channels = false;
};

// A limit for the job, divided by that for a channel, gives the channels.
Speed read_speed(const Section& speed, const Section& of_channel);
// Each of `flows` gets its share of the job's speed.
void add_throttle(Draft& draft, const Speed& speed, int64_t flows, Flow& flow);

Node reject_limit(const Section& setting);  // as `max_rejects`
void read_common(const Section& column);

}  // namespace penstock::datax
