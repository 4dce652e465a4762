#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "connectors/binlog/event.h"
#include "connectors/binlog/json_binary.h"
#include "core/strings.h"

namespace penstock::binlog {
namespace {

enum class Operation : uint8_t { replace, insert, remove };

// A value whose members are unpacked only if a path leads into it.
struct Node {
  std::string key;
  JsonValue value;
  std::optional<std::vector<Node>> members;

  std::vector<Node>& open() {
    if (members) return *members;
    const JsonContainer container(value);
    members.emplace();
    for (size_t i = 0; i < container.size(); ++i)
      members->push_back({std::string(value.is_object() ? container.key(i) : ""), container.at(i)});
    return *members;
  }

  void print(Buffer& out) const {
    if (!members) return append_json(value, out);
    out.push(value.is_object() ? '{' : '[');
    for (const Node& member : *members) {
      if (&member != members->data()) out.append(", ");
      if (value.is_object()) {
        append_json_string(member.key, out);
        out.append(": ");
      }
      member.print(out);
    }
    out.push(value.is_object() ? '}' : ']');
  }
};

std::string take_key(Cursor& path) {
  if (!path.rest().starts_with('"'))
    return std::string(path.take(std::min(path.rest().find_first_of(".["), path.rest().size())));
  constexpr std::string_view kLetters = "bfnrt", kMeanings = "\b\f\n\r\t";
  std::string key;
  path.take(1);
  for (char c = path.take(1)[0]; c != '"'; c = path.take(1)[0]) {
    if (c != '\\') {
      key += c;
    } else if (c = path.take(1)[0]; c == 'u') {
      key += from_hex(path.take(4).substr(2)).value_or("");  // only control characters are spelled so
    } else {
      key += kLetters.contains(c) ? kMeanings[kLetters.find(c)] : c;
    }
  }
  return key;
}

// "3]", "last]" or "last-3]"
size_t take_index(Cursor& path, size_t count) {
  const std::string_view text = path.take(path.rest().find(']'));
  path.take(1);
  if (!text.starts_with("last")) return to_integer(text);
  const size_t back = text.size() > 5 ? to_integer(text.substr(5)) : 0;
  return back < count ? count - 1 - back : 0;
}

void apply(Node& node, Operation operation, Cursor path, JsonValue value, int depth) {
  if (path.done()) {
    if (operation != Operation::replace) malformed();
    node.value = value;
    node.members.reset();
    return;
  }
  const bool by_key = path.byte() == '.';
  if (depth > kDeepestJson || !(by_key ? node.value.is_object() : node.value.is_array())) malformed();
  std::vector<Node>& members = node.open();
  std::string key = by_key ? take_key(path) : "";
  // Keys are kept in order of length, and then of bytes.
  const auto order = [](const std::string& text) { return std::pair(text.size(), std::string_view(text)); };
  const auto member =
      by_key ? std::ranges::find_if(members, [&](const Node& each) { return order(each.key) >= order(key); })
             : members.begin() + std::min(take_index(path, members.size()), members.size());
  if (path.done() && operation == Operation::insert) {
    members.insert(member, {std::move(key), value});
  } else if (member == members.end() || member->key != key) {
    malformed();
  } else if (path.done() && operation == Operation::remove) {
    members.erase(member);
  } else {
    apply(*member, operation, path, value, depth + 1);
  }
}

}  // namespace

void append_patched_json(std::string_view stored, std::string_view steps, Buffer& out) {
  Node document{.value = JsonValue::of_document(stored)};
  for (Cursor in(steps); !in.done();) {
    const auto operation = static_cast<Operation>(in.byte());
    Cursor path(take_counted(in));
    if (path.byte() != '$') malformed();
    apply(document, operation, path, JsonValue::of_document(operation == Operation::remove ? "" : take_counted(in)), 0);
  }
  document.print(out);
}

}  // namespace penstock::binlog
