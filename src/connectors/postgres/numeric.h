#pragma once

#include <bit>
#include <string_view>

#include "core/buffer.h"
#include "core/types.h"

// The binary form of numeric: four 16-bit numbers (digit count, weight, sign, scale), then digits in base 10,000.
namespace penstock::postgres {

template <typename Int>
Int load_big(const char* from) {
  return std::byteswap(load<Int>(from));
}

template <typename Int>
char* store_big(char* to, Int value) {
  return store(to, std::byteswap(value));
}

inline constexpr size_t kMaxDecimalWire = 32;
char* write_numeric(char* out, Int128 unscaled, int scale);  // at most kMaxDecimalWire bytes
bool append_numeric(std::string_view text, Buffer& out);     // false if numeric cannot hold it

// These return false if the bytes are malformed, or do not fit the scale or 38 digits.
bool read_numeric(std::string_view wire, int scale, Int128& unscaled);
bool append_numeric_text(std::string_view wire, Buffer& out);

}  // namespace penstock::postgres
