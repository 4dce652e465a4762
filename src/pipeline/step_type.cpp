#include "pipeline/step_type.h"

#include <simdutf.h>

#include <algorithm>

#include "core/strings.h"
#include "pipeline/characters.h"
#include "pipeline/graph.h"
#include "pipeline/mistakes.h"
#include "pipeline/transform_steps.h"
#include "pipeline/values.h"

namespace penstock {
namespace {

constexpr size_t kLongestStepName = 64;
constexpr size_t kMaxSteps = 10'000;

bool is_step_name_character(char32_t c) {
  const bool chinese = (c >= 0x3400 && c <= 0x4DBF) || (c >= 0x4E00 && c <= 0x9FFF) || (c >= 0xF900 && c <= 0xFAFF) ||
                       (c >= 0x20000 && c <= 0x323AF) || c == U'〇';
  return chinese || (c < 0x80 && is_ascii_word(static_cast<char>(c)));
}

void check_step_name(const std::string& name, const Node& node, Scope& scope) {
  std::u32string characters(name.size(), 0);
  characters.resize(simdutf::convert_utf8_to_utf32(name.data(), name.size(), characters.data()));
  if (characters.empty() || !std::ranges::all_of(characters, is_step_name_character)) {
    scope.report(node.at, mistake("the step name " + shown(name) + " is not allowed",
                                  "use only Chinese characters, letters, digits and _"));
  } else if (characters.size() > kLongestStepName) {
    scope.report(node.at, mistake("the step name is longer than " + std::to_string(kLongestStepName) + " characters"));
  }
}

std::vector<Option> common_options(const StepRole& role) {
  std::vector<Option> options = {
      option("name", &Step::name, values::checked(values::verbatim(), check_step_name),
             "Chinese characters, letters, digits and `_`; at most 64.", {.example = "orders", .required = true}),
      scope_option("type", values::one_of({std::string(role.name)}).shape, "The kind of step.",
                   {.example = role.name, .required = true}, [](const Node& /*node*/, Scope& /*scope*/) {})};
  if (role.max_inputs == 0) return options;

  const auto check_count = [role](const Names& from, const Node& node, Scope& scope) {
    if (from.size() >= role.min_inputs && from.size() <= role.max_inputs) return;
    const bool few = from.size() < role.min_inputs;
    const size_t bound = few ? role.min_inputs : role.max_inputs;
    const char* limit = role.min_inputs == role.max_inputs ? "exactly " : (few ? "at least " : "at most ");
    scope.report(node.at, mistake("a step of type " + std::string(role.name) + " reads from " + limit +
                                  std::to_string(bound) + (bound == 1 ? " step" : " steps")));
  };
  options.push_back(option("from", &Step::from, values::checked(values::distinct_names(), check_count),
                           role.max_inputs == 1 ? "The step whose rows it takes." : "The steps whose rows it takes.",
                           {.example = role.min_inputs > 1 ? "[orders, customers]" : "orders", .required = true}));
  return options;
}

const StepType& find_type(const Node& node, Scope& scope) {
  Names names;
  for (const StepType& type : step_types()) names.emplace_back(type.role.name);
  const std::string outer_key = std::exchange(scope.key, "type");
  const StepType& type = step_types()[values::one_of(names).read(node, scope)];
  scope.key = outer_key;
  return type;
}

// A step of no known type keeps its name, so that the steps that read from it are not blamed.
GraphStep read_step(const Node& node, Scope& scope) {
  if (node.kind != Node::Kind::map) throw mistake("a step is a map with a 'name' and a 'type'");
  GraphStep read = {.node = &node};
  if (const Node* name = node.find("name")) read.step.name = name->text;
  const Node* type = node.find("type");
  if (type == nullptr) {
    const auto stray =
        std::ranges::find_if(node.items, [](const Node& entry) { return nearest(entry.key, {"type"}).has_value(); });
    if (stray == node.items.end()) {
      scope.report(node.at, mistake("the step needs 'type'"));
    } else {
      scope.report(stray->key_at, unknown("key", stray->key, {"type"}));
    }
    return read;
  }
  scope.attempt(*type, [&] {
    const StepType& found = find_type(*type, scope);
    read.role = &found.role;
    scope.dialect = nullptr;
    found.read(read.step, node, scope);
  });
  return read;
}

}  // namespace

const std::vector<StepType>& step_types() {
  static const std::vector<StepType> kTypes = [] {
    std::vector<StepType> types = {input_step_type(), output_step_type()};
    types.append_range(transform_step_types());
    return types;
  }();
  return kTypes;
}

StepType erased_step_type(StepRole role, std::vector<Option> options, void* (*options_of)(Step&),
                          std::function<void(const Step&, const Node&, Scope&)> check) {
  // Common options fill the step, and the others its own struct.
  struct Owners {
    void* step;
    void* options;
  };
  std::vector<Option> all;
  const auto add = [&all](std::vector<Option> added, void* Owners::* owner) {
    for (Option& option : added) {
      option.read = [read = option.read, owner](void* owners, const Node& node, Scope& scope) {
        read(static_cast<Owners*>(owners)->*owner, node, scope);
      };
      all.push_back(std::move(option));
    }
  };
  add(common_options(role), &Owners::step);
  add(std::move(options), &Owners::options);

  const std::string what =
      (std::string_view("aeiou").contains(role.name[0]) ? "an " : "a ") + std::string(role.name) + " step";
  return {
      .role = role, .options = all, .read = [=, check = std::move(check)](Step& step, const Node& node, Scope& scope) {
        Owners owners = {.step = &step, .options = options_of(step)};
        read_options(all, what, &owners, node, scope);
        check(step, node, scope);
      }};
}

Value<std::vector<Step>> step_list() {
  std::vector<Shape> shapes;
  for (const StepType& type : step_types()) shapes.push_back({.form = Shape::Form::group, .options = type.options});
  return {.shape = {.form = Shape::Form::list, .label = "list of steps", .parts = {values::either(std::move(shapes))}},
          .read = [](const Node& node, Scope& scope) {
            if (node.kind != Node::Kind::list) throw wrong_value(node, scope, "a list of steps");
            if (node.items.size() > kMaxSteps)
              throw mistake("there are more than " + std::to_string(kMaxSteps) + " steps");
            std::vector<GraphStep> steps;
            for (const Node& item : node.items) scope.attempt(item, [&] { steps.push_back(read_step(item, scope)); });
            return order_steps(std::move(steps), node, scope);
          }};
}

}  // namespace penstock
