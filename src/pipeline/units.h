#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace penstock {

// A way of writing amounts, such as "32MB" or "1.5 min".
struct Units {
  struct Unit {
    std::string_view spellings;  // separated by spaces; the first is the one shown
    uint64_t factor;
  };
  std::span<const Unit> units;  // the largest first
  uint64_t bare_factor;         // of a number without a unit

  [[nodiscard]] std::optional<uint64_t> parse(std::string_view text) const;
  // In the largest unit that leaves a whole number.
  [[nodiscard]] std::string show(uint64_t amount) const;
};

extern const Units kBytes;
extern const Units kMilliseconds;

}  // namespace penstock
