#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "core/batch.h"

// Some columns of a row as one string of bytes, for spilling, hashing and carrying through a step untouched.
// Streams keep rows in this form, so a change needs a new format version in stream/checkpoint.cpp.
namespace penstock {

// The places 0 to count - 1.
std::vector<size_t> first_columns(size_t count);

void pack_value(const Column& column, size_t row, Buffer& out);
void pack_row(const Batch& batch, std::span<const size_t> columns, size_t row, Buffer& out);
// Sets those columns of `row` from the start of `bytes`, and returns the rest.
std::string_view unpack_row(std::string_view bytes, std::span<const size_t> columns, size_t row, Batch& batch);

}  // namespace penstock
