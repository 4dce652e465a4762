#pragma once

#include <string_view>

// A log may leave values out of a new row, which are then read from the table as it is now. Faults with these
// reasons say so of a column; they do not make the row a bad one.
namespace penstock {

inline constexpr std::string_view kUnchangedValue = "unchanged";  // the update kept the value that the row had
inline constexpr std::string_view kRowHasGone = "gone";           // the table no longer has the row, so it is NULL

}  // namespace penstock
