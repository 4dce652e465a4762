#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string_view>

namespace penstock::files {

struct JsonMember {
  enum class Form : uint8_t { null, bare, string, nested };  // bare: a number, true or false

  std::string_view key;
  Form form = Form::null;
  std::string_view text;  // a string's characters; anything else as JSON, without white space
};

// Takes JSON objects apart. Numbers keep their digits, at any depth, where DuckDB would make doubles of them.
class JsonRecordParser {
 public:
  JsonRecordParser();
  ~JsonRecordParser();

  // Valid until the next call. Throws if `record` is not an object.
  std::span<const JsonMember> members(std::string_view record);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace penstock::files
