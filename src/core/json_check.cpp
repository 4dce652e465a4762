#include "core/json_check.h"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <span>
#include <utility>
#include <vector>

#include "core/number_text.h"

namespace penstock {
namespace {

size_t closing_quote(std::string_view json, size_t opening) {
  size_t at = opening + 1;
  while (at < json.size() && json[at] != '"') at += json[at] == '\\' ? 2 : 1;
  return std::min(at, json.size());
}

}  // namespace

bool is_json(std::string_view text) {
  // The parser would pass over a byte order mark, and stop at a NUL.
  return !text.starts_with('\xEF') && !text.contains('\0') && nlohmann::json::accept(text);
}

bool has_nul_escape(std::string_view json) {
  for (size_t at = json.find('\\'); at != std::string_view::npos; at = json.find('\\', at + 2)) {
    if (json.substr(at).starts_with("\\u0000")) return true;
  }
  return false;
}

bool has_repeated_key(std::string_view json) {
  thread_local std::vector<std::string_view> keys;
  thread_local std::vector<size_t> first_keys;  // of the open objects
  keys.clear();
  first_keys.clear();
  std::string_view last_string;
  for (size_t at = 0; at < json.size(); ++at) {
    if (json[at] == '"') {
      const size_t opening = std::exchange(at, closing_quote(json, at));
      last_string = json.substr(opening, at - opening);
    } else if (json[at] == ':') {
      keys.push_back(last_string);
    } else if (json[at] == '{') {
      first_keys.push_back(keys.size());
    } else if (json[at] == '}' && !first_keys.empty()) {
      const std::span own = std::span(keys).subspan(first_keys.back());
      std::ranges::sort(own);
      if (std::ranges::adjacent_find(own) != own.end()) return true;
      keys.resize(first_keys.back());
      first_keys.pop_back();
    }
  }
  return false;
}

void for_each_json_number(std::string_view json, const std::function<void(std::string_view)>& visit) {
  for (size_t at = 0; at < json.size(); ++at) {
    if (json[at] == '"') {
      at = closing_quote(json, at);
    } else if (json[at] == '-' || (json[at] >= '0' && json[at] <= '9')) {
      const std::string_view number = json.substr(at, json.find_first_not_of("0123456789+-.eE", at) - at);
      visit(number);
      at += number.size() - 1;
    }
  }
}

bool is_64_bit_integer(std::string_view number) {
  Int128 whole = 0;
  return number.find_first_of(".eE") == std::string_view::npos && read_decimal(number, 0, whole) == nullptr &&
         whole >= INT64_MIN && whole <= UINT64_MAX;
}

bool has_wide_number(std::string_view json) {
  bool found = false;
  for_each_json_number(json, [&](std::string_view number) {
    double value = 0;
    found |= !is_64_bit_integer(number) && Numeral::read(number) && read_float(number, value) != nullptr;
  });
  return found;
}

}  // namespace penstock
