#pragma once

#include <vector>

#include "core/batch.h"

namespace penstock {

// Whether values of `from` are stored just as `to` stores them, so that a column can pass untouched.
bool same_storage(const Type& from, const Type& to);

// Sets `rows` rows of `out` to the same values in the type of `to`. A value that has none becomes NULL and a fault.
// Ranges and lengths are left to check_column.
void cast_column(const Type& from, const Column& in, size_t rows, const Field& to, Column& out,
                 std::vector<Fault>& faults);

// "value 12.34 would be rounded (the column is decimal(3,1))"
Fault value_fault(const Type& type, const Column& column, size_t row, std::string_view problem, const Field& target);

}  // namespace penstock
