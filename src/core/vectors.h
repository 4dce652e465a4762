#pragma once

#include <string_view>

#include "core/batch.h"

// The values of Kind::vector. Dense elements lie end to end, little-endian, and bits from the highest of each byte.
// A sparse vector is pairs of a 32-bit index and a float, in ascending order of index.
namespace penstock {

std::string_view vector_type_name(Element element);        // "vector", "float16_vector"
size_t packed_size(Element element, size_t dimension);     // of a dense vector
size_t dimension_of(Element element, size_t packed_size);  // 0 for a sparse one

// A list of numbers, "[0.5,-1]"; for bits, "0110"; for a sparse vector, {"7":0.5}.
void format_vector(const Type& type, const Column& column, size_t row, Buffer& out);

// Reads that, a PostgreSQL array, a list of bits or of bytes, pgvector's and DataX's sparse forms, or \x and packed
// bytes in hexadecimal. Floats round to the element's precision. As a Parser, it leaves the dimension unchecked.
const char* parse_vector(const Type& type, std::string_view text, Column& column, size_t row);
// The same for bytes, which are packed elements unless they spell a vector of the type's dimension.
const char* unpack_vector(const Type& type, std::string_view bytes, Column& column, size_t row);

bool is_finite_vector(Element element, std::string_view packed);
bool has_negative_weight(std::string_view sparse);

}  // namespace penstock
