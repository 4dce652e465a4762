#pragma once

#include <string>
#include <string_view>

// A twin is a work table on a server that has no locks. Each try makes its own, so two runs never fill the same one.
// The name starts with a letter, as Doris demands.
namespace penstock {

inline constexpr std::string_view kTwinPrefix = "penstock_work_";

inline bool is_twin(std::string_view table) { return table.starts_with(kTwinPrefix); }

}  // namespace penstock
