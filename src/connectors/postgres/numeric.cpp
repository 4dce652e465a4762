#include "connectors/postgres/numeric.h"

#include <algorithm>
#include <cmath>

#include "core/number_text.h"

namespace penstock::postgres {
namespace {

constexpr uint16_t kNegative = 0x4000, kNaN = 0xC000, kPlusInfinite = 0xD000, kMinusInfinite = 0xF000;
constexpr int kMaxScale = 0x3FFF;

struct Header {
  int count, weight;
  uint16_t sign;
  int scale;
};

inline char* write_header(char* out, Header header) {
  out = store_big(store_big(out, static_cast<uint16_t>(header.count)), static_cast<int16_t>(header.weight));
  return store_big(store_big(out, header.sign), static_cast<uint16_t>(header.scale));
}

std::optional<Header> read_header(std::string_view wire) {
  if (wire.size() < 8) return std::nullopt;
  const Header header = {.count = load_big<uint16_t>(wire.data()),
                         .weight = load_big<int16_t>(&wire[2]),
                         .sign = load_big<uint16_t>(&wire[4]),
                         .scale = load_big<uint16_t>(&wire[6])};
  return wire.size() == 8 + 2 * static_cast<size_t>(header.count) ? std::optional(header) : std::nullopt;
}

int digit_at(std::string_view wire, int index) { return load_big<uint16_t>(&wire[8 + 2 * index]); }

// Up to sixteen digits, with zeros to fill the last group: four groups in one word, and no loop to mispredict.
char* write_short(char* out, uint64_t size, uint16_t sign, int scale) {
  const auto two_groups = [](uint32_t value) { return uint64_t{value / 10'000 << 16 | value % 10'000}; };
  const uint64_t groups = two_groups(static_cast<uint32_t>(size / 100'000'000)) << 32 | two_groups(size % 100'000'000);
  const int leading = std::countl_zero(groups | 1) / 16;
  const int count = std::max(0, 4 - leading - std::countr_zero(groups) / 16);
  out = write_header(out, {.count = count, .weight = 3 - leading - (scale + 3) / 4, .sign = sign, .scale = scale});
  store_big(out, groups << 16 * leading);
  return out + 2 * count;
}

char* write_long(char* out, UInt128 size, uint16_t sign, int scale) {
  uint16_t groups[11];  // lowest first
  int count = 0;
  for (auto unit = static_cast<unsigned>(kPowersOfTen[(scale + 3) % 4 + 1]); size != 0; unit = 10'000) {
    groups[count++] = static_cast<uint16_t>(size % unit * (10'000 / unit));
    size /= unit;
  }
  out = write_header(out, {.count = count, .weight = count - 1 - (scale + 3) / 4, .sign = sign, .scale = scale});
  while (count > 0) out = store_big(out, groups[--count]);
  return out;
}

}  // namespace

char* write_numeric(char* out, Int128 unscaled, int scale) {
  if (unscaled == kDecimalNaN) [[unlikely]]
    return write_header(out, {.sign = kNaN});
  const uint16_t sign = unscaled < 0 ? kNegative : 0;
  const auto size = static_cast<UInt128>(unscaled < 0 ? -unscaled : unscaled);
  if (size >= 10'000'000'000'000) [[unlikely]]
    return write_long(out, size, sign, scale);
  return write_short(out, static_cast<uint64_t>(size) * static_cast<uint64_t>(kPowersOfTen[-scale & 3]), sign, scale);
}

bool append_numeric(std::string_view text, Buffer& out) {
  const auto numeral = Numeral::read(text);
  if (!numeral) {
    const auto special = read_non_finite(text);
    if (!special) return false;
    const uint16_t infinite = *special > 0 ? kPlusInfinite : kMinusInfinite;
    out.end_at(write_header(out.room(8), {.sign = std::isnan(*special) ? kNaN : infinite}));
    return true;
  }
  const Numeral::Span span = numeral->span();
  const int64_t first = (span.above - 1) >> 2, last = span.last >> 2;
  const int64_t scale = std::max<int64_t>(0, std::ssize(numeral->fraction) - numeral->exponent);
  if (first > INT16_MAX || scale > kMaxScale) return false;
  const auto count = static_cast<int>(first - last + 1);
  char* next = write_header(out.room(8 + 2 * count), {.count = count,
                                                      .weight = static_cast<int>(first),
                                                      .sign = numeral->negative ? kNegative : uint16_t{0},
                                                      .scale = static_cast<int>(scale)});
  for (int64_t group = first; group >= last; --group) {
    int digit = 0;
    for (int place = 3; place >= 0; --place) digit = digit * 10 + numeral->digit(group * 4 + place);
    next = store_big(next, static_cast<uint16_t>(digit));
  }
  out.end_at(next);
  return true;
}

bool read_numeric(std::string_view wire, int scale, Int128& unscaled) {
  const auto header = read_header(wire);
  if (!header || header->sign > kNegative) {
    unscaled = kDecimalNaN;
    return header && header->sign == kNaN;
  }
  unscaled = 0;
  int power = scale + 4 * header->weight;  // of the digit at hand, in the unscaled value
  for (int i = 0; i < header->count; ++i, power -= 4) {
    const int digit = digit_at(wire, i);
    if (digit >= 10'000) [[unlikely]]
      return false;
    if (power >= 0) {
      if (power > kMaxDecimalDigits - 4 &&
          (power >= kMaxDecimalDigits || digit >= kPowersOfTen[kMaxDecimalDigits - power]))
        return false;
      unscaled += digit * kPowersOfTen[power];
    } else {
      const auto divisor = static_cast<int>(kPowersOfTen[std::min(-power, 4)]);
      if (digit % divisor != 0) return false;
      unscaled += digit / divisor;
    }
  }
  if (header->sign == kNegative) unscaled = -unscaled;
  return true;
}

bool append_numeric_text(std::string_view wire, Buffer& out) {
  const auto header = read_header(wire);
  if (!header) return false;
  if (header->sign > kNegative) {
    const std::string_view infinite = header->sign == kPlusInfinite ? "Infinity" : "-Infinity";
    out.append(header->sign == kNaN ? "NaN" : infinite);
    return true;
  }
  if (header->sign == kNegative) out.push('-');
  bool started = false;
  for (int power = std::max(header->weight, 0) * 4 + 3; power >= -header->scale; --power) {
    constexpr int kPlaces[] = {1, 10, 100, 1000};
    const int index = header->weight - (power >> 2);
    const int digit = index >= 0 && index < header->count ? digit_at(wire, index) / kPlaces[power & 3] % 10 : 0;
    started |= digit != 0 || power == 0;
    if (power == -1) out.push('.');
    if (started) out.push(static_cast<char>('0' + digit));
  }
  return true;
}

}  // namespace penstock::postgres
