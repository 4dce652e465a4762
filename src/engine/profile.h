#pragma once

#include "engine/attempt.h"
#include "engine/feed.h"
#include "sql/dialect.h"

namespace penstock {

// What reading every row has shown.
struct Profile {
  size_t rows = 0;
  size_t row_bytes = 0;  // on average
  Names reasoning, notices;
};

// Reads the whole feed, and fits the lengths and digits in `model` to its values, with room to grow.
Profile profile_rows(Attempt& attempt, const Feed& feed, const OutputStep& output, const Dialect& dialect,
                     Table& model);

}  // namespace penstock
