#include "pipeline/units.h"

#include <array>
#include <charconv>
#include <cmath>

#include "core/strings.h"

namespace penstock {
namespace {

constexpr auto kByteUnits = std::to_array<Units::Unit>({{"TB TiB T", uint64_t{1} << 40},
                                                        {"GB GiB G", uint64_t{1} << 30},
                                                        {"MB MiB M", uint64_t{1} << 20},
                                                        {"KB KiB K", uint64_t{1} << 10},
                                                        {"B", 1}});
constexpr auto kTimeUnits =
    std::to_array<Units::Unit>({{"d", 86'400'000}, {"h", 3'600'000}, {"m min", 60'000}, {"s sec", 1000}, {"ms", 1}});

}  // namespace

constinit const Units kBytes = {.units = kByteUnits, .bare_factor = 1};
constinit const Units kMilliseconds = {.units = kTimeUnits, .bare_factor = 1000};

std::optional<uint64_t> Units::parse(std::string_view text) const {
  double number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number, std::chars_format::fixed);
  const std::string_view suffix = trim({end, text.data() + text.size()});
  uint64_t factor = suffix.empty() ? bare_factor : 0;
  for (const Unit& unit : units) {
    for (const std::string_view spelling : split(unit.spellings, ' ')) {
      if (equals_ignoring_case(spelling, suffix)) factor = unit.factor;
    }
  }
  const double amount = number * static_cast<double>(factor);
  const bool fits = amount >= 0 && amount < 1e18;  // false for NaN
  if (error != std::errc() || factor == 0 || !fits) return std::nullopt;
  return std::llround(amount);
}

std::string Units::show(uint64_t amount) const {
  const Unit* unit = units.data();
  while (amount % unit->factor != 0) ++unit;
  return std::to_string(amount / unit->factor) + std::string(split(unit->spellings, ' ').front());
}

}  // namespace penstock
