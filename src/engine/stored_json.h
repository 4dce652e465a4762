#pragma once

#include <nlohmann/json.hpp>

#include "core/error.h"

namespace penstock {

inline Error damaged(const std::string& what) {
  return Error(ErrorKind::failed, what + " is damaged").hint("see what the target holds, then pass --restart");
}

// What is not JSON comes back discarded. Only whole numbers are stored, so any other becomes a null, which no reader
// takes for a number: the library would cast it, however large.
template <typename Text>
nlohmann::json parse_stored(Text&& text) {
  const auto blank_floats = [](int /*depth*/, nlohmann::json::parse_event_t /*event*/, nlohmann::json& value) {
    if (value.is_number_float()) value = nullptr;
    return true;
  };
  return nlohmann::json::parse(std::forward<Text>(text), blank_floats, false);
}

// Runs `read` on JSON that an earlier run stored as `what`. The library's own complaint would name neither file nor
// cure.
template <typename Read>
auto read_stored(const std::string& what, Read read) {
  try {
    return read();
  } catch (const nlohmann::json::exception&) {
    throw damaged(what);
  }
}

}  // namespace penstock
