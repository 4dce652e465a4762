#include "pipeline/document.h"

#include <simdutf.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/parser.h>

#include <fmt/format.h>
#include <algorithm>
#include <charconv>
#include <map>
#include <set>
#include <sstream>

#include "core/strings.h"
#include "pipeline/characters.h"
#include "pipeline/mistakes.h"

namespace penstock {
namespace {

constexpr size_t kMaxDepth = 64, kMaxValues = 300'000;
constexpr size_t kMaxAliasedBytes = size_t{32} << 20;
constexpr const char* kQuotingHint =
    "check the indentation, and put quotes around a value that starts with * & ! % @ ` or holds ': ' "
    "(inside {...} or [...], also one that holds , { } [ ] ?)";

constexpr const char* kJsonHint = "check the commas, quotes and brackets, and remove any // comment";

[[noreturn]] void refuse(size_t at, std::string message, std::string hint = {}) {
  throw Problem{.at = at, .message = std::move(message), .hint = std::move(hint)};
}

size_t offset_of(const YAML::Mark& mark) { return static_cast<size_t>(std::max(mark.pos, 0)); }

class TreeBuilder : public YAML::EventHandler {
 public:
  TreeBuilder(std::string_view text, std::vector<Problem>& problems) : text_(text), problems_(problems) {}

  Node take() { return std::move(root_); }

  void OnDocumentStart(const YAML::Mark& /*mark*/) override {}
  void OnDocumentEnd() override {}
  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    const size_t at = std::min(offset_of(mark), text_.size());
    add({.text = equals_ignoring_case(text_.substr(at, 4), "null") ? "null" : "", .at = at}, anchor);
  }
  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    const auto found = anchored_.find(anchor);
    if (found == anchored_.end()) refuse(offset_of(mark), "an alias refers to a value that contains it");
    charge(found->second, open_.size(), offset_of(mark));
    add(found->second, YAML::NullAnchor);
  }
  void OnScalar(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                const std::string& value) override {
    check_tag(mark, tag);
    // The parser lets a quote that is never closed swallow the rest of the file.
    const std::string_view written = text_.substr(std::min(offset_of(mark), text_.size()));
    if (tag == "!" && (written.starts_with('"') || written.starts_with('\'')) &&
        quoted_length(written, written[0] == '"') == std::string_view::npos) {
      refuse(offset_of(mark), "this quote is not closed");
    }
    if (value.contains('\0')) refuse(offset_of(mark), "text cannot hold the character U+0000");
    // The parser makes one byte of each, and whoever writes "\N" means its two characters.
    if (!simdutf::validate_utf8(value.data(), value.size())) {
      refuse(offset_of(mark), R"(in double quotes, \N and \_ stand for control and space characters)",
             R"(use single quotes, as in '\N')");
    }
    add({.kind = Node::Kind::scalar, .text = value, .at = offset_of(mark)}, anchor);
  }
  void OnSequenceStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value /*style*/) override {
    open(Node::Kind::list, mark, tag, anchor);
  }
  void OnMapStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value /*style*/) override {
    open(Node::Kind::map, mark, tag, anchor);
  }
  void OnSequenceEnd() override { close(); }
  void OnMapEnd() override { close(); }

 private:
  static void check_tag(const YAML::Mark& mark, const std::string& tag) {
    if (tag.size() > 1 && !tag.starts_with("tag:yaml.org,")) {
      refuse(offset_of(mark), "YAML tags are not supported", "put quotes around a value that starts with !");
    }
  }

  static void check_depth(size_t depth, size_t at) {
    if (depth > kMaxDepth) refuse(at, fmt::format("values are nested more than {} deep", kMaxDepth));
  }

  // Counts a copy that an anchor or an alias asks for.
  void charge(const Node& node, size_t depth, size_t at) {
    check_depth(depth, at);
    aliased_bytes_ += sizeof(Node) + node.text.size() + node.key.size();
    if (aliased_bytes_ > kMaxAliasedBytes) {
      refuse(at, fmt::format("aliases expand to more than {}MB", kMaxAliasedBytes >> 20));
    }
    for (const Node& item : node.items) charge(item, depth + 1, at);
  }

  void open(Node::Kind kind, const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor) {
    check_tag(mark, tag);
    check_depth(open_.size() + 1, offset_of(mark));
    open_.emplace_back(Node{.kind = kind, .at = offset_of(mark)}, anchor);
  }

  void close() {
    auto [node, anchor] = std::move(open_.back());
    open_.pop_back();
    if (node.kind == Node::Kind::map) node.items = pair_up(std::move(node.items));
    add(std::move(node), anchor);
  }

  // Keys and values arrive in turn.
  std::vector<Node> pair_up(std::vector<Node> flat) {
    std::vector<Node> entries, merged;
    std::set<std::string> seen;
    for (size_t i = 0; i + 1 < flat.size(); i += 2) {
      const Node& key = flat[i];
      Node& value = flat[i + 1];
      if (key.kind == Node::Kind::list || key.kind == Node::Kind::map)
        refuse(key.at, "a key must be text", kQuotingHint);
      value.key = key.text;
      value.key_at = key.at;
      if (value.kind == Node::Kind::null && value.text.empty()) value.at = key.at;
      if (key.text == "<<") {
        merged = value.kind == Node::Kind::list ? std::move(value.items) : std::vector{value};
      } else if (seen.insert(key.text).second) {
        entries.push_back(std::move(value));
      } else {
        problems_.push_back({.at = key.at, .message = "duplicate key " + shown(key.text), .hint = "keep one"});
      }
    }
    for (Node& source : merged) {
      if (source.kind != Node::Kind::map) refuse(source.at, "'<<' takes a map or a list of maps");
      for (Node& entry : source.items) {
        if (seen.insert(entry.key).second) entries.push_back(std::move(entry));
      }
    }
    return entries;
  }

  void add(Node node, YAML::anchor_t anchor) {
    if (++values_ > kMaxValues) refuse(node.at, fmt::format("there are more than {} keys and values", kMaxValues));
    if (anchor != YAML::NullAnchor) {
      charge(node, 0, node.at);
      anchored_[anchor] = node;
    }
    if (!open_.empty()) {
      open_.back().first.items.push_back(std::move(node));
    } else if (root_.kind == Node::Kind::null) {
      root_ = std::move(node);
    } else if (node.kind != Node::Kind::null) {
      refuse(node.at, "a second YAML document starts here", "keep one pipeline in each file");
    }
  }

  std::string_view text_;
  std::vector<Problem>& problems_;
  std::vector<std::pair<Node, YAML::anchor_t>> open_;
  std::map<YAML::anchor_t, Node> anchored_;
  size_t values_ = 0, aliased_bytes_ = 0;
  Node root_;
};

// JSON writes a character past U+FFFF as two escapes, YAML as one. The escaped line break that pads the result
// stands for nothing, and keeps every later offset.
std::string with_yaml_escapes(std::string json) {
  const auto unit = [&json](size_t at) {
    unsigned value = 0;
    if (at + 6 <= json.size() && json.compare(at, 2, "\\u") == 0)
      std::from_chars(&json[at + 2], &json[at + 6], value, 16);
    return value;
  };
  for (size_t at = json.find('\\'); at != std::string::npos; at = json.find('\\', at + 2)) {
    const unsigned high = unit(at) - 0xD800, low = unit(at + 6) - 0xDC00;
    if (high < 0x400 && low < 0x400) json.replace(at, 12, fmt::format("\\\n\\U{:08X}", 0x10000 + (high << 10) + low));
  }
  return json;
}

// Causes that are hard to see, or that the parser's words do not name.
const char* syntax_hint(std::string_view text) {
  for (const std::string_view line : split(text, '\n')) {
    const std::string_view start = trim(line);
    if (start.starts_with("//") || start.starts_with("```"))
      return "a comment starts with #; remove any // or ``` line";
    if (line.substr(0, line.find_first_not_of(" \t")).contains('\t')) return "indent with spaces, not tabs";
    if (start.starts_with("\u00A0") || line.contains(":\u00A0")) return "replace no-break spaces with plain ones";
    if (start.substr(0, start.find_first_of(":#")).contains("："))
      return "replace the full-width ： with a colon and a space";
  }
  return kQuotingHint;
}

// What the parser stumbled over, where that tells more than the text as a whole.
const char* hint_at(std::string_view text, const YAML::Exception& error) {
  const std::string_view rest = text.substr(std::min(offset_of(error.mark), text.size()));
  if (error.msg.contains("escape") || error.msg.contains("hex number")) return "inside double quotes, write \\ as \\\\";
  if (rest.starts_with('?')) return "inside {...} or [...], put quotes around a value that holds ?";
  const char before = rest.size() < text.size() ? text[text.size() - rest.size() - 1] : ' ';
  if ((is_word(before) || before == '$') && (rest.starts_with('{') || rest.starts_with('[')))
    return "inside {...} or [...], put quotes around a value that holds ${...} or [...]";
  return nullptr;
}

// The parser holds all that is inside a pair of brackets, at some 240 bytes a mark, before it reports any of it.
void check_marks(std::string_view text) {
  size_t marks = 0;
  for (size_t at = text.find_first_of(",[{"); at != std::string_view::npos; at = text.find_first_of(",[{", at + 1)) {
    if (++marks > kMaxValues) refuse(at, fmt::format("there are more than {} commas and brackets", kMaxValues));
  }
}

Node parse_or_refuse(const std::string& text, std::vector<Problem>& problems) {
  const simdutf::result encoding = simdutf::validate_utf8_with_errors(text.data(), text.size());
  if (encoding.error != simdutf::SUCCESS || text.contains('\0')) {
    refuse(std::min(encoding.count, text.find('\0')), "the text is not UTF-8", "save the file as UTF-8");
  }
  check_marks(text);
  const bool is_json = trim(text).starts_with('{') || trim(text).starts_with('[');
  std::istringstream stream(is_json ? with_yaml_escapes(text) : text);
  TreeBuilder builder(text, problems);
  try {
    YAML::Parser parser(stream);
    // A closing "---" starts an empty document, which is harmless.
    for (int documents = 0; documents < 3 && parser.HandleNextDocument(builder); ++documents) {
    }
  } catch (const YAML::Exception& error) {
    const char* hint = hint_at(text, error);
    if (hint == nullptr) hint = is_json ? kJsonHint : syntax_hint(text);
    // What follows a colon is quoted from the file, and may be part of a password.
    refuse(offset_of(error.mark),
           (is_json ? "invalid JSON: " : "invalid YAML: ") + error.msg.substr(0, error.msg.find(':')), hint);
  }
  return builder.take();
}

}  // namespace

const Node* Node::find(std::string_view name) const {
  const auto found = std::ranges::find(items, name, &Node::key);
  return found == items.end() ? nullptr : &*found;
}

std::string normalize_text(std::string_view bytes) {
  if (bytes.starts_with(kByteOrderMark)) bytes.remove_prefix(kByteOrderMark.size());
  std::string text;
  for (size_t i = 0; i < bytes.size(); ++i) {
    if (!bytes.substr(i).starts_with("\r\n")) text += bytes[i] == '\r' ? '\n' : bytes[i];
  }
  return text;
}

Position position_in(std::string_view text, size_t offset) {
  const std::string_view before = text.substr(0, offset);
  return {.line = 1 + static_cast<size_t>(std::ranges::count(before, '\n')),
          .column = 1 + count_characters(before.substr(before.rfind('\n') + 1))};
}

Node parse_document(const std::string& text, std::vector<Problem>& problems) {
  try {
    return parse_or_refuse(text, problems);
  } catch (Problem& problem) {
    problems.push_back(std::move(problem));
    return {};
  }
}

}  // namespace penstock
