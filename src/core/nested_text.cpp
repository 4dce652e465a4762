#include "core/nested_text.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "core/strings.h"

namespace penstock {

void NestedText::start(std::string_view text) {
  rest_ = trim(text);
  members_.clear();
  unescaped_.clear();
  has_inner_arrays_ = false;
}

bool NestedText::take(char wanted) {
  rest_ = trim(rest_);
  if (!rest_.starts_with(wanted)) return false;
  rest_.remove_prefix(1);
  return true;
}

bool NestedText::read_array(std::string_view text) {
  start(text);
  // PostgreSQL puts the bounds first if they do not start at 1: [0:1]={7,8}
  const size_t bounds = rest_.find_first_not_of("[]:-0123456789");
  if (rest_.starts_with('[') && bounds != std::string_view::npos && rest_.substr(bounds).starts_with("={"))
    rest_.remove_prefix(bounds + 1);
  return take_array(1, rest_.starts_with('{')) && rest_.empty();
}

bool NestedText::take_array(int depth, bool is_postgres) {
  constexpr int kDeepest = 32;
  const char opener = is_postgres ? '{' : '[', closer = is_postgres ? '}' : ']';
  if (depth > kDeepest || !take(opener)) return false;
  if (take(closer)) return true;
  do {
    rest_ = trim(rest_);
    const bool is_inner = rest_.starts_with(opener);
    has_inner_arrays_ |= is_inner;
    if (!(is_inner ? take_array(depth + 1, is_postgres) : take_element(is_postgres))) return false;
  } while (take(','));
  return take(closer);
}

bool NestedText::take_element(bool is_postgres) {
  if (rest_.starts_with('"') || (!is_postgres && rest_.starts_with('\''))) return take_quoted(!is_postgres);
  const size_t end = rest_.find_first_of(is_postgres ? ",{}\"\\" : ",[]{}\"");
  const std::string_view bare = trim(rest_.substr(0, end));
  if (end == std::string_view::npos || bare.empty()) return false;
  members_.push_back(equals_ignoring_case(bare, "null") ? Member() : bare);
  rest_.remove_prefix(end);
  return true;
}

bool NestedText::take_quoted(bool is_json) {
  const char quote = rest_.front();
  size_t end = 1;
  while (end < rest_.size() && rest_[end] != quote) end += rest_[end] == '\\' ? 2 : 1;
  if (end >= rest_.size()) return false;
  const std::string_view quoted = rest_.substr(0, end + 1), inside = quoted.substr(1, end - 1);
  rest_.remove_prefix(end + 1);
  if (!inside.contains('\\')) {
    members_.emplace_back(inside);
    return true;
  }
  std::string& text = unescaped_.emplace_back();
  if (is_json && quote == '"') {
    const auto parsed = nlohmann::json::parse(quoted, nullptr, false);
    if (!parsed.is_string()) return false;
    text = parsed.get<std::string>();
  } else {
    for (size_t at = 0; at < inside.size(); ++at) text += inside[inside[at] == '\\' ? ++at : at];
  }
  members_.emplace_back(text);
  return true;
}

bool NestedText::read_record(std::string_view text) {
  start(text);
  return take_record() && rest_.empty();
}

bool NestedText::read_ranges(std::string_view text) {
  start(text);
  if (!take('{')) return false;
  if (take('}')) return rest_.empty();
  do {
    if (!take_record()) return false;
  } while (take(','));
  return take('}') && rest_.empty();
}

// Spaces count here, and quotes may open and close anywhere in a member.
bool NestedText::take_record() {
  constexpr std::string_view kEmpty = "empty";
  rest_ = trim(rest_);
  if (equals_ignoring_case(rest_.substr(0, kEmpty.size()), kEmpty)) {
    rest_.remove_prefix(kEmpty.size());
    return true;
  }
  if (!take('(') && !take('[')) return false;
  std::string text;
  bool quoted = false;
  size_t first = 0;
  for (size_t at = 0; at < rest_.size(); ++at) {
    const char c = rest_[at];
    const std::string_view after = rest_.substr(at + 1);
    const bool closes = c == ')' || (c == ']' && (after.empty() || rest_.ends_with('}')));
    if (!after.empty() && (c == '\\' || (quoted && c == '"' && after.starts_with('"')))) {
      text += rest_[++at];
    } else if (c == '"') {
      quoted = !quoted;
    } else if (quoted || (c != ',' && !closes)) {
      text += c;
    } else {
      members_.push_back(at == first ? Member() : unescaped_.emplace_back(std::exchange(text, {})));
      first = at + 1;
      if (c == ',') continue;
      rest_ = after;
      return true;
    }
  }
  return false;
}

}  // namespace penstock
