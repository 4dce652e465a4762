#pragma once

#include <string>
#include <string_view>

// MySQL's JSON parser is off by a bit for about one long double in nine. Its arithmetic is known, so such a double
// can be sent in a spelling that it reads as the right one.
namespace penstock::mysql {

// A server has that parser if it does not give this JSON back as it is.
inline constexpr std::string_view kMisreadJson = "144.58753926389699";

// Throws for a number that has no such spelling.
void append_respelled_json(std::string_view json, std::string& out);

}  // namespace penstock::mysql
