#pragma once

#include "core/batch.h"

namespace penstock::postgres {

// Appends a value that is not NULL, in the binary form that COPY and arrays share: its length, then its bytes.
// A type without a binary codec goes as text.
using ValueEncoder = void (*)(const Field& field, const Column& column, size_t row, Buffer& out);
ValueEncoder binary_encoder_for(const Field& field);

// The same for COPY's text format, escaped.
ValueEncoder text_encoder_for(const Field& field);

}  // namespace penstock::postgres
