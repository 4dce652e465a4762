#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

// What a database may change when it parses JSON. These only scan; the server still judges whether the text is JSON.
namespace penstock {

bool has_nul_escape(std::string_view json);
bool has_repeated_key(std::string_view json);

// Calls `visit` with each number, as a view into `json`.
void for_each_json_number(std::string_view json, const std::function<void(std::string_view)>& visit);

// MySQL keeps a JSON number as a 64-bit integer or a double, and its parser is off by a bit for one long double in
// nine. This gives a spelling that it, and any correct parser, reads as that number: usually the same text.
// Nothing if the number has more digits than those types.
std::optional<std::string> spelling_for_mysql(std::string_view number);

}  // namespace penstock
