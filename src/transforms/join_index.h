#pragma once

#include "transforms/join_layout.h"
#include "transforms/row_store.h"
#include "transforms/steps.h"

// A join whose right side fits in memory, and has each key once, only adds columns to the left's rows. They then pass
// straight through on the threads that read them, instead of waiting on disk.
namespace penstock::transforms {

// Whether that is so for some right sides.
bool may_index(const JoinLayout& layout);

// Ends a packed row of the right side with its key.
void append_index_key(const Columns& keys, size_t row, Buffer& out);

// The step keeps using `right`. Nothing if that is on disk or repeats a key.
std::optional<PassingJoin> index_right_side(const JoinLayout& layout, RowStore& right, size_t rows);

}  // namespace penstock::transforms
