#pragma once

#include <functional>
#include <string_view>

// What a database may change when it parses JSON. These only scan; the server still judges whether the text is JSON.
namespace penstock {

bool is_json(std::string_view text);  // this one does parse

bool has_nul_escape(std::string_view json);
bool has_repeated_key(std::string_view json);

// Calls `visit` with each number, as a view into `json`.
void for_each_json_number(std::string_view json, const std::function<void(std::string_view)>& visit);

bool is_64_bit_integer(std::string_view number);
bool has_wide_number(std::string_view json);  // one that is neither that nor a double

}  // namespace penstock
