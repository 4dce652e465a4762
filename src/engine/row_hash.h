#pragma once

#include <span>
#include <vector>

#include "core/batch.h"

namespace penstock {

// Mixes a column's values into one hash for each row. Values that a database may respell without changing them hash
// alike: 1.50 and 1.5, JSON with other spacing or key order, the members of a SET in any order.
void hash_column(const Type& type, const Column& column, std::span<uint64_t> hashes);

}  // namespace penstock
