#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/types.h"
#include "pipeline/scope.h"

// An option is declared once, bound to the member that it fills. Parsing, the JSON Schema and the reference page all
// read that declaration, and its default is the member's own initial value.
namespace penstock {

struct Option;

// What may be written for a value.
struct Shape {
  enum class Form : uint8_t { any, text, integer, boolean, amount, choice, list, map, group, either };
  Form form = Form::any;
  std::string label;            // for the reference page; composite forms make their own
  Names choices;                // choice
  uint64_t min = 0, max = 0;    // integer
  std::vector<Shape> parts;     // either: the alternatives; list and map: the element
  std::vector<Option> options;  // group
  std::string_view picker;      // what offers values in the editor: "table", "column", "expression"...
};

template <typename T>
struct Value {
  Shape shape;
  std::function<T(const Node&, Scope&)> read;  // throws an Error, or reports problems to the scope
  std::function<std::string(const T&)> show;   // as YAML; optional
};

struct Notes {
  std::string_view example;    // YAML
  std::string_view otherwise;  // in words, what leaving the option out means; hides the member's value
  bool required = false;
  // The systems for which the editor shows it, separated by spaces; empty for all. "file" stands for a step without a
  // connection, "database" for every system, "sql" for those that take SQL, and "tables" for all but Milvus.
  std::string_view systems;
  bool advanced = false;  // the editor folds it away
};

struct Option {
  std::string name;
  Shape shape;
  std::string_view description;
  Notes notes;
  std::string default_value;  // YAML
  std::function<void(void* owner, const Node&, Scope&)> read;
};

// An option that fills a member of Owner.
template <typename Owner>
struct OptionOf : Option {
  OptionOf(Option option) : Option(std::move(option)) {}  // implicit, for options that fill no member
};

template <typename Owner, typename Member, typename T>
OptionOf<Owner> option(std::string name, Member Owner::* member, Value<T> value, std::string_view description,
                       Notes notes = {}) {
  std::string default_value;
  if constexpr (std::is_convertible_v<Member, T>) {
    if (value.show && !notes.required && notes.otherwise.empty()) default_value = value.show(Owner{}.*member);
  }
  auto read = [member, read_value = std::move(value.read)](void* owner, const Node& node, Scope& scope) {
    static_cast<Owner*>(owner)->*member = read_value(node, scope);
  };
  return Option{std::move(name), std::move(value.shape), description, notes, std::move(default_value), std::move(read)};
}

template <typename T>
Value<T> picked(std::string_view picker, Value<T> value) {
  value.shape.picker = picker;
  return value;
}

// An option that fills no member: it is only checked, or leaves its result in the scope.
Option scope_option(std::string name, Shape shape, std::string_view description, Notes notes,
                    std::function<void(const Node&, Scope&)> read);

// "'key' takes <expected>, not <what is there>".
Error wrong_value(const Node& node, const Scope& scope, std::string_view expected);

// Reads a map into `owner`, reporting every problem in it. `what` is for messages: "an input step".
void read_options(const std::vector<Option>& options, std::string_view what, void* owner, const Node& node,
                  Scope& scope);

// A nested map of options.
template <typename Owner>
Value<Owner> group(std::string_view what, std::initializer_list<OptionOf<Owner>> declared) {
  const std::vector<Option> options(declared.begin(), declared.end());
  return {.shape = {.form = Shape::Form::group, .options = options},
          .read = [options, what](const Node& node, Scope& scope) {
            Owner owner;
            read_options(options, what, &owner, node, scope);
            return owner;
          }};
}

}  // namespace penstock
