#include "pipeline/option.h"

#include <algorithm>

#include "core/strings.h"
#include "pipeline/mistakes.h"

namespace penstock {
namespace {

Error unknown_key(const Node& entry, const std::vector<Option>& options, std::string_view what, const Scope& scope) {
  Names known;
  for (const Option& option : options) known.push_back(option.name);
  const bool misspelt = nearest(entry.key, known).has_value();
  const std::string key = scope.in_secret && !misspelt ? "" : shown(entry.key) + " ";
  // Inside {...}, what follows a comma in an unquoted value reads as a key without a value.
  const bool cut_off = !misspelt && entry.kind == Node::Kind::null;
  return mistake("unknown key " + key + "in " + std::string(what),
                 cut_off ? "put quotes around a value that holds a comma, and a space after each key's colon"
                         : suggest(entry.key, known));
}

}  // namespace

Option scope_option(std::string name, Shape shape, std::string_view description, Notes notes,
                    std::function<void(const Node&, Scope&)> read) {
  return {.name = std::move(name),
          .shape = std::move(shape),
          .description = description,
          .notes = notes,
          .read = [read = std::move(read)](void* /*owner*/, const Node& node, Scope& scope) { read(node, scope); }};
}

Error wrong_value(const Node& node, const Scope& scope, std::string_view expected) {
  const std::string takes =
      (scope.key.empty() ? "the file must hold " : shown(scope.key) + " takes ") + std::string(expected);
  switch (node.kind) {
    case Node::Kind::null:
      return mistake(takes + ", but has no value");
    case Node::Kind::list:
      return mistake(takes + ", not a list");
    case Node::Kind::map:
      return mistake(takes + ", not a map");
    default:
      return mistake(scope.in_secret || scope.key.empty() ? takes : takes + ", not " + shown(node.text));
  }
}

void read_options(const std::vector<Option>& options, std::string_view what, void* owner, const Node& node,
                  Scope& scope) {
  if (node.kind != Node::Kind::map) throw wrong_value(node, scope, "a map of keys and values");
  Names strays;
  for (const Node& entry : node.items) {
    if (scope.is_full() || std::ranges::contains(options, entry.key, &Option::name)) continue;
    scope.report(entry.key_at, unknown_key(entry, options, what, scope));
    strays.push_back(entry.key);
  }
  const std::string outer_key = scope.key;
  for (const Option& option : options) {
    const Node* value = node.find(option.name);
    // A section may have all its lines commented out.
    const bool is_section = option.shape.form == Shape::Form::group || option.shape.form == Shape::Form::map;
    if (is_section && value != nullptr && value->kind == Node::Kind::null) value = nullptr;
    scope.key = option.name;
    if (value != nullptr) {
      scope.attempt(*value, [&] {
        if (option.shape.form == Shape::Form::map && value->kind != Node::Kind::map && !option.notes.example.empty())
          throw wrong_value(*value, scope, "a map").hint("as in " + std::string(option.notes.example));
        option.read(owner, *value, scope);
      });
    } else if (option.notes.required && !nearest(option.name, strays)) {
      scope.report(node.at, mistake(std::string(what) + " needs " + shown(option.name)));
    }
  }
  scope.key = outer_key;
}

}  // namespace penstock
