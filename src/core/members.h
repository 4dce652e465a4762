#pragma once

#include <vector>

#include "core/batch.h"

// The values inside arrays, ranges and records are held to the same rules as a column's own.
namespace penstock {

// A reader that gives such a field can also give it as a vector of floats, without the detour through text.
bool is_list_of_floats(const Field& field);

// A value that is finite and not NULL: a number, a truth value, JSON, a list for a vector, or else a string.
void append_json_value(const Type& type, const Column& column, size_t row, Buffer& out);

// Whether `to` is an array whose values have to go through respell_arrays rather than cast_column.
bool respells_arrays(const Field& from, const Field& to);

// As cast_column, into the spelling that to.nesting names. A JSON array comes out in one spelling for each value.
void respell_arrays(const Type& from, const Column& in, size_t rows, const Field& to, Column& out,
                    std::vector<Fault>& faults);

// Adds a fault for each value of `column`, which is already text, with a member that `to` would change.
void check_members(const Field& from, const Column& column, size_t rows, const Field& to, std::vector<Fault>& faults);

}  // namespace penstock
