#include "datax/job_text.h"

#include <simdutf.h>

#include <algorithm>
#include <map>
#include <ranges>

#include "core/strings.h"
#include "datax/job.h"
#include "pipeline/characters.h"
#include "pipeline/mistakes.h"

namespace penstock::datax {
namespace {

constexpr size_t kMaxDepth = 64;
constexpr size_t kEnd = std::string_view::npos;

// The text with its variables replaced, and the way back to the offsets of the file.
struct Expansion {
  std::string text;
  std::map<size_t, size_t> origins = {{0, 0}};  // where each run of the file's own text starts, here and there

  [[nodiscard]] size_t origin_of(size_t at) const {
    const auto next = origins.upper_bound(at);
    const size_t origin = std::prev(next)->second + (at - std::prev(next)->first);
    return next == origins.end() ? origin : std::min(origin, next->second - 1);
  }
};

Expansion expand(std::string_view source, const Arguments& variables, std::set<std::string>& used) {
  Expansion result;
  for (size_t at = 0; at < source.size();) {
    const bool has_braces = source.substr(at).starts_with("${");
    const size_t start = at + (has_braces ? 2 : 1);
    const std::string_view name = source[at] == '$' ? take_while(source.substr(start), is_ascii_word) : "";
    const auto given = std::ranges::find_last(variables, name, &Arguments::value_type::first);
    if (name.empty() || given.empty() || (has_braces && !source.substr(start + name.size()).starts_with('}'))) {
      result.text += source[at++];
      continue;
    }
    used.emplace(name);
    for (const char c : given.front().second) {
      if (c == '{' && result.text.ends_with('$')) result.text += '$';
      result.text += c;
    }
    at = start + name.size() + (has_braces ? 1 : 0);
    result.origins[result.text.size()] = at;
    if (result.text.size() > 4 * kMaxDocumentBytes)
      throw Problem{.at = at - 1, .message = "variables expand to over 16MB"};
  }
  return result;
}

// No message quotes the text, which may be part of a password.
class Parser {
 public:
  explicit Parser(const Expansion& input) : input_(input), rest_(input.text) {}

  Node whole() {
    Node root = value(0);
    if (skip_space()) refuse("more text follows the end of the job");
    return root;
  }

  // Whether the outermost object has a key "job", and none that only a pipeline has. Later mistakes do not matter.
  bool starts_a_job() {
    try {
      if (skip_space() && rest_[0] == '{') value(0);
    } catch (const Problem&) {
      return outer_keys_.contains("job") && !outer_keys_.contains("steps");
    }
    return outer_keys_.contains("job") && !outer_keys_.contains("steps");
  }

 private:
  [[nodiscard]] size_t here() const { return input_.origin_of(input_.text.size() - rest_.size()); }

  [[noreturn]] void refuse(const std::string& what, std::string hint = {}) const {
    throw Problem{.at = here(), .message = "invalid JSON: " + what, .hint = std::move(hint)};
  }

  bool take(std::string_view mark) {
    if (!rest_.starts_with(mark)) return false;
    rest_.remove_prefix(mark.size());
    return true;
  }

  // False at the end of the text.
  bool skip_space() {
    while (!rest_.empty()) {
      if (is_blank(rest_[0])) {
        rest_.remove_prefix(1);
      } else if (rest_.starts_with("//")) {
        rest_.remove_prefix(std::min(rest_.find('\n'), rest_.size()));
      } else if (rest_.starts_with("/*")) {
        const size_t end = rest_.find("*/", 2);
        if (end == kEnd) refuse("this comment is not closed");
        rest_.remove_prefix(end + 2);
      } else if (!take("\u00A0") && !take("\u3000")) {
        return true;
      }
    }
    return false;
  }

  Node value(size_t depth) {
    if (!skip_space()) refuse("the text ends where a value should be");
    if (depth > kMaxDepth) refuse("values are nested more than 64 deep");
    if (rest_[0] == '{' || rest_[0] == '[') return container(depth);
    Node node{.kind = Node::Kind::scalar, .at = here()};
    if (rest_[0] == '"' || rest_[0] == '\'') {
      node.text = quoted();
      return node;
    }
    const std::string_view word = bare_word();
    if (word == "null") return {.at = node.at};
    const bool is_number = !word.empty() && word.find_first_not_of("0123456789+-.eE") == kEnd;
    if (!is_number && word != "true" && word != "false" && !word.starts_with('$')) {
      rest_ = {word.data(), word.size() + rest_.size()};
      refuse("a value should be here", "put plain double quotes around text");
    }
    node.text = word;
    return node;
  }

  std::string_view bare_word() {
    const size_t length = rest_.starts_with("${") ? rest_.find('}') + 1 : rest_.find_first_of(" \t\n,:/[]{}\"'");
    const std::string_view word = rest_.substr(0, length);
    rest_.remove_prefix(word.size());
    return word;
  }

  Node container(size_t depth) {
    const bool is_map = rest_[0] == '{';
    Node node{.kind = is_map ? Node::Kind::map : Node::Kind::list, .at = here()};
    std::map<std::string, size_t> places;
    rest_.remove_prefix(1);
    while (skip_space()) {
      if (take(is_map ? "}" : "]")) return node;
      if (take(",")) continue;
      if (rest_[0] == '}' || rest_[0] == ']') refuse("this bracket does not match the one that is open");
      Node item = is_map ? member(depth) : value(depth + 1);
      const size_t place = is_map ? places.try_emplace(item.key, node.items.size()).first->second : node.items.size();
      // Of a repeated key, the last value counts.
      (place == node.items.size() ? node.items.emplace_back() : node.items[place]) = std::move(item);
      if (skip_space() && !std::string_view(",]}").contains(rest_[0])) refuse("a comma is missing before this");
    }
    throw Problem{.at = node.at, .message = "invalid JSON: this bracket is not closed"};
  }

  Node member(size_t depth) {
    const size_t key_at = here();
    std::string key = rest_[0] == '"' || rest_[0] == '\'' ? quoted() : std::string(bare_word());
    if (!skip_space() || !take(":")) refuse("a colon is missing here");
    if (depth == 0) outer_keys_.insert(key);
    Node item = value(depth + 1);
    item.key = std::move(key);
    item.key_at = key_at;
    return item;
  }

  std::string quoted() {
    const size_t at = here();
    const std::string_view mark = rest_.substr(0, 1);
    std::string text;
    for (rest_.remove_prefix(1); !take(mark);) {
      if (rest_.empty()) throw Problem{.at = at, .message = "invalid JSON: this quote is not closed"};
      if (rest_[0] == '\\' && rest_.size() > 1) {
        text += rest_[1] == 'u' ? code_points() : std::string(1, escaped());
      } else {
        text += rest_[0];
        rest_.remove_prefix(1);
      }
    }
    if (text.contains('\0')) throw Problem{.at = at, .message = "text cannot hold the character U+0000"};
    return text;
  }

  char escaped() {
    constexpr std::string_view kWritten = "\"'\\/bfnrtv1234567", kMeant = "\"'\\/\b\f\n\r\t\v\1\2\3\4\5\6\7";
    const size_t known = kWritten.find(rest_[1]);
    if (known == kEnd) refuse("this is no escape", "write a backslash as \\\\");
    rest_.remove_prefix(2);
    return kMeant[known];
  }

  // A run of \uXXXX, in which two may make one character.
  std::string code_points() {
    std::u16string units;
    while (rest_.starts_with("\\u")) {
      const auto bytes = from_hex(rest_.substr(2, 4));
      if (!bytes || bytes->size() != 2) refuse("\\u takes four hexadecimal digits");
      units += static_cast<char16_t>(static_cast<uint8_t>((*bytes)[0]) << 8 | static_cast<uint8_t>((*bytes)[1]));
      rest_.remove_prefix(6);
    }
    std::string text(3 * units.size(), '\0');
    text.resize(simdutf::convert_utf16_to_utf8(units.data(), units.size(), text.data()));
    if (text.empty()) refuse("the escape before this is half of a character");
    return text;
  }

  const Expansion& input_;
  std::string_view rest_;
  std::set<std::string> outer_keys_;
};

}  // namespace

Node parse_job(std::string_view source, const Arguments& variables, std::set<std::string>& used,
               std::vector<Problem>& problems) {
  try {
    const Expansion expansion = expand(source, variables, used);
    const simdutf::result encoding = simdutf::validate_utf8_with_errors(expansion.text.data(), expansion.text.size());
    if (encoding.error == simdutf::SUCCESS) return Parser(expansion).whole();
    problems.push_back({expansion.origin_of(encoding.count), "the text is not UTF-8", "save the file as UTF-8"});
  } catch (Problem& problem) {
    problems.push_back(std::move(problem));
  }
  return {};
}

bool is_job(std::string_view bytes) {
  const Expansion text{.text = normalize_text(bytes)};
  return Parser(text).starts_a_job();
}

Arguments parse_definitions(std::string_view text) {
  Arguments variables;
  for (text = trim(text); !text.empty(); text = trim(text)) {
    std::string word;
    char quote = 0;
    for (; !text.empty() && (quote != 0 || !is_blank(text[0])); text.remove_prefix(1)) {
      if (quote == 0 ? text[0] == '\'' || text[0] == '"' : text[0] == quote) {
        quote = quote == 0 ? text[0] : '\0';
        continue;
      }
      if (text[0] == '\\' && text.size() > 1 && (quote == 0 || (quote == '"' && text[1] == '"'))) text.remove_prefix(1);
      word += text[0];
    }
    const size_t equals = word.find('=');
    if (quote != 0 || !word.starts_with("-D") || equals == kEnd)
      throw mistake("-p takes \"-DNAME=VALUE -DNAME=VALUE\"", "put single quotes around a value that holds spaces");
    variables.emplace_back(word.substr(2, equals - 2), word.substr(equals + 1));
  }
  return variables;
}

}  // namespace penstock::datax
