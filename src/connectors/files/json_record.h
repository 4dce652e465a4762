#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace penstock::files {

struct JsonMember {
  enum class Form : uint8_t { null, bare, string, nested };  // bare: a number, true or false

  std::string key;
  Form form = Form::null;
  std::string text;  // a string's characters; anything else as JSON
};

// The members of a JSON object. Numbers keep their digits, at any depth, where DuckDB would make doubles of them.
// Throws if `record` is not an object.
void read_members(std::string_view record, std::vector<JsonMember>& members);

std::string to_json_string(std::string_view text);

}  // namespace penstock::files
