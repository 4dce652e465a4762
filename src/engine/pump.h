#pragma once

#include <functional>

#include "engine/attempt.h"
#include "engine/feed.h"

namespace penstock {

// How many threads the budget and the settings allow for rows of that shape.
size_t lanes_for(const Settings& settings, const Table& shape);

std::vector<Part> plan_parts(const Feed& feed, size_t lanes);
std::vector<Part> whole_parts(const Feed& feed);  // one for each table

// Moves rows from their origins, through their stages, to `consume`.
//
// Each lane is a thread that reads a batch, transforms it and hands it over before it reads the next. There is no
// queue: a slow consumer holds the reader back, and memory is a few batches a lane. Lanes that outnumber the
// readers take turns at them.
struct Pump {
  std::string owner;
  size_t max_readers = 1;
  size_t min_lanes = 1;
  std::optional<size_t> only_reader;  // when several pumps share an origin, each has a reader of its own
  bool counts_rows = true;            // as rows read by the run

  std::function<void(size_t lane, const Part& part, Batch& batch)> consume;
  std::function<void(size_t lane, const Part& part, int64_t rows_read)> part_ended;  // optional; only sure for inputs
  std::function<void(size_t lane)> lane_ended;                                       // optional
  std::function<bool()> has_enough;  // optional; the readers are of no further use once it has said so

  void run(Attempt& attempt, std::span<const Part> parts) const;
};

// Calls `work`, which treats bad rows as RowOperator::apply does, until it has dealt with the batch.
// False if no row was left.
template <typename Work, typename Reject>
bool apply_to_good_rows(Batch& batch, Work&& work, Reject&& reject) {
  while (batch.rows > 0) {
    work();
    if (batch.faults.empty()) return true;
    reject();
  }
  return false;
}

}  // namespace penstock
