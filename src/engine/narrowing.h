#pragma once

#include "core/types.h"

namespace penstock {

// What could happen to a value of `from` in the column `to` ("overflow", "be cut"), or nullptr if the types alone show
// that every ordinary value fits.
const char* narrowing(const Field& from, const Field& to);

}  // namespace penstock
