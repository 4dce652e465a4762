#pragma once

#include <vector>

#include "core/batch.h"

namespace penstock {

// Adds a fault for each value that `target` would refuse, round, cut, pad or fill in. The column is already in the
// target's storage; `source` is the type that it came from.
void check_column(const Type& source, const Column& column, size_t rows, const Field& target,
                  std::vector<Fault>& faults);

}  // namespace penstock
