#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>

#include "core/buffer.h"

// Nearly every element of an embedding is written as a sign, one digit, a point and more digits. This reads that one
// form, sixteen digits at once, in under half the time of a general parser.
namespace penstock {

inline constexpr int kBytesScanned = 19;  // it may read this many, whatever the length of the number

// Sets `value` to the float nearest to the whole of [text, end), or returns false to leave that to a full parser.
inline bool scan_small_float(const char* text, const char* end, float& value) {
  using Bytes = uint8_t __attribute__((vector_size(16)));
  using Pairs = uint16_t __attribute__((vector_size(16)));
  using Fours = uint32_t __attribute__((vector_size(16)));
  using Eights = uint64_t __attribute__((vector_size(16)));
  static constexpr std::string_view kMasks(
      "\377\377\377\377\377\377\377\377\377\377\377\377\377\377\377\377\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0", 32);

  const uint32_t negative = ((static_cast<uint8_t>(*text) ^ uint32_t{'-'}) - 1) >> 31;  // a comparison would branch
  text += negative;
  const auto whole = static_cast<uint8_t>(text[0] - '0');
  const ptrdiff_t places = end - text - 2;
  if (whole > 9 || text[1] != '.' || places < 0) return false;
  for (ptrdiff_t place = 16; place < places; ++place) {
    if (static_cast<uint8_t>(text[2 + place] - '0') > 9) return false;
  }
  const Bytes digits =
      (load<Bytes>(text + 2) - '0') & load<Bytes>(kMasks.data() + 16 - std::min<ptrdiff_t>(places, 16));
  const auto others = std::bit_cast<Eights>(digits > 9);
  if ((others[0] | others[1]) != 0) return false;
  const auto bytes = std::bit_cast<Pairs>(digits);
  const Pairs pairs = (bytes & 0xFF) * 10 + (bytes >> 8);
  const Fours fours = (std::bit_cast<Fours>(pairs * 100) & 0xFFFF) + (std::bit_cast<Fours>(pairs) >> 16);
  const auto halves = std::bit_cast<Eights>(fours);
  const auto eight = [&](int which) { return (halves[which] & 0xFFFF'FFFF) * 10'000 + (halves[which] >> 32); };

  // From 0.0001 up, the digits left out and the rounding here move the double by less than 2^14 of its last place. So
  // it rounds to the right float, unless it lies that near the middle between two.
  const uint64_t scaled = (uint64_t{whole} * 100'000'000 + eight(0)) * 100'000'000 + eight(1);
  const double near = static_cast<double>(static_cast<int64_t>(scaled)) * 1e-16;
  constexpr uint64_t kMiddle = 1 << 28, kMargin = 1 << 15;
  if (near < 1e-4 || (std::bit_cast<uint64_t>(near) - kMiddle + kMargin) % (2 * kMiddle) < 2 * kMargin) return false;
  value = std::bit_cast<float>(std::bit_cast<uint32_t>(static_cast<float>(near)) | negative << 31);
  return true;
}

}  // namespace penstock
