#include "server/drafts.h"

#include <algorithm>
#include <map>
#include <set>

#include "core/strings.h"
#include "pipeline/characters.h"
#include "pipeline/format.h"
#include "pipeline/mistakes.h"
#include "pipeline/transform_options.h"
#include "pipeline/values.h"
#include "server/refusal.h"

namespace penstock::server {
namespace {

using Form = Shape::Form;

constexpr size_t kLongestFlow = 90, kLongestNumber = 15;

bool allows(const Shape& shape, Form form) {
  const auto part_allows = [form](const Shape& part) { return allows(part, form); };
  return shape.form == form || shape.form == Form::any ||
         (shape.form == Form::either && std::ranges::any_of(shape.parts, part_allows));
}

// A number only where it would be written back the same: 007 and 1.50 stay text.
Json scalar_of(const std::string& text, const Shape& shape) {
  if (shape.form == Form::any && (text == "true" || text == "false")) return text == "true";
  if (shape.form != Form::any && allows(shape, Form::boolean)) {
    if (const auto truth = values::truth_of(text)) return *truth;
  }
  if (!allows(shape, Form::integer) || text.empty() || text.size() > kLongestNumber + (text.contains('.') ? 8 : 0) ||
      text.find_first_not_of("-.0123456789") != std::string::npos) {
    return text;
  }
  const Json number = text.contains('.') ? Json(std::strtod(text.c_str(), nullptr)) : Json(to_integer(text));
  return number.dump() == text && !text.ends_with(".0") ? number : text;
}

// Of several alternatives, the one for this kind of node; among steps, the one for its `type`.
const Shape* shape_for(const Node& node, const Shape* shape) {
  if (shape->form != Form::either) return shape;
  const Node* type = node.find("type");
  for (const Shape& alternative : shape->parts) {
    const Shape& part = *shape_for(node, &alternative);
    const auto own = std::ranges::find(part.options, "type", &Option::name);
    const bool is_step = own != part.options.end() && own->shape.choices.size() == 1;
    if (is_step && (type == nullptr || own->shape.choices.front() != type->text)) continue;
    if (node.kind == Node::Kind::list ? part.form == Form::list : part.form == Form::map || part.form == Form::group)
      return &part;
  }
  return shape;
}

Json json_of(const Node& node, const Shape& declared) {
  static const Shape kAnything, kText = {.form = Form::text};
  if (node.kind == Node::Kind::null) return {};
  if (node.kind == Node::Kind::scalar) return scalar_of(node.text, declared);
  if (node.items.size() > Json::kMaxMembers)
    throw mistake("a list or a map of the pipeline has more than " + std::to_string(Json::kMaxMembers) + " entries");
  const Shape& shape = *shape_for(node, &declared);
  const bool has_element = shape.form == Form::list || shape.form == Form::map;
  const Shape& element = has_element ? shape.parts.front() : (shape.form == Form::any ? kAnything : kText);
  Json json = node.kind == Node::Kind::list ? Json::array() : Json::object();
  for (const Node& item : node.items) {
    const auto option = std::ranges::find(shape.options, item.key, &Option::name);
    Json value = json_of(item, option == shape.options.end() ? element : option->shape);
    node.kind == Node::Kind::list ? json.push(std::move(value)) : json.append(item.key, std::move(value));
  }
  return json;
}

bool is_control(char c) { return static_cast<unsigned char>(c) < ' ' || c == '\x7F'; }

// Unquoted where no YAML reader could take it for anything else. Inside brackets, less is safe.
std::string spelled(const Json& value, bool in_flow) {
  static const std::set<std::string> kWords = {"null", "true", "false", "yes", "no", "on", "off"};
  const std::string& text = value.text();
  const std::string_view marks = in_flow ? " _.-" : " _.-+*/=<>!'\"(),;${}[]%|";
  const auto is_plain = [marks](char c) { return is_word(c) || marks.contains(c); };
  const bool is_bare = !text.empty() && is_word(text[0]) && !is_digit(text[0]) && text.back() != ' ' &&
                       std::ranges::all_of(text, is_plain) && !kWords.contains(lower(text)) &&
                       !text.starts_with(kByteOrderMark);
  return is_bare ? text : value.dump();
}

std::string spelled_key(const std::string& name) {
  constexpr size_t kLongestKey = 1000;  // YAML reads no key of over 1,024 bytes
  std::string key = spelled(name, true);
  if (key.size() > kLongestKey) throw mistake("a key of the pipeline is longer than 1000 bytes");
  return key;
}

bool is_container(const Json& value) { return value.kind() >= Json::Kind::array; }

std::string flow(const Json& value) {
  if (!is_container(value)) return spelled(value, true);
  const bool is_map = value.kind() == Json::Kind::object;
  Names parts;
  for (size_t i = 0; i < value.items().size(); ++i)
    parts.push_back((is_map ? spelled_key(value.names()[i]) + ": " : "") + flow(value.items()[i]));
  return is_map ? "{" + join(parts) + "}" : "[" + join(parts) + "]";
}

bool fits_block_scalar(const std::string& text) {
  return text.contains('\n') && trim(text).size() == text.size() &&
         std::ranges::none_of(text, [](char c) { return c != '\n' && is_control(c); });
}

// What follows a key's colon or an item's dash. Steps get a line for each option, so that diffs stay small.
std::string block(const Json& value, const std::string& indent, bool is_item, bool is_step) {
  if (fits_block_scalar(value.text())) {
    return " |-\n" + join_each(split(value.text(), '\n'), "",
                               [&indent](std::string_view line) { return indent + std::string(line) + "\n"; });
  }
  if (!is_container(value)) return " " + spelled(value, false) + "\n";
  if (value.empty() || (!is_step && std::ranges::none_of(value.items(), is_container))) {
    const std::string line = flow(value);
    if (line.size() <= kLongestFlow) return " " + line + "\n";
  }
  const bool is_map = value.kind() == Json::Kind::object;
  std::string text;
  for (size_t i = 0; i < value.items().size(); ++i) {
    text += i > 0 ? indent : (is_item ? " " : "\n" + indent);
    text += is_map ? spelled_key(value.names()[i]) + ":" : "-";
    text += block(value.items()[i], indent + "  ", !is_map, is_step && !is_map);
  }
  return text;
}

// The last item that starts at or before `at`.
const Node* item_at(const Node& parent, size_t at) {
  const Node* found = nullptr;
  for (const Node& item : parent.items) {
    if ((parent.kind == Node::Kind::map ? item.key_at : item.at) <= at) found = &item;
  }
  return found;
}

}  // namespace

Json json_of(const Node& document) { return json_of(document, pipeline_format().shape); }

Json document_of(const std::string& text) {
  std::vector<Problem> problems;
  const Node node = parse_document(normalize_text(text), problems);
  return node.kind == Node::Kind::map && problems.empty() ? json_of(node) : Json();
}

std::string yaml_of(const Json& document) {
  std::string text;
  for (size_t i = 0; i < document.names().size(); ++i) {
    const std::string& name = document.names()[i];
    text += spelled_key(name) + ":" + block(document.items()[i], "  ", false, name == "steps");
  }
  return text.empty() ? "steps: []\n" : text;
}

const Json& find_step(const Json& document, const std::string& name) {
  for (const Json& step : document["steps"].items()) {
    if (step["name"].text() == step_named_by(name)) return step;
  }
  throw invalid("step", "there is no step " + shown(name));
}

Json up_to_step(Json document, const std::string& step) {
  std::multimap<std::string, std::string> inputs;
  for (const Json& each : document["steps"].items()) {
    inputs.emplace(each["name"].text(), each["from"].text());
    for (const Json& from : each["from"].items()) inputs.emplace(each["name"].text(), from.text());
  }
  std::set<std::string> kept;
  for (Names open = {find_step(document, step)["name"].text()}; !open.empty();) {
    const std::string name = step_named_by(open.back());
    open.pop_back();
    if (name.empty() || !kept.insert(name).second) continue;
    for (auto [next, end] = inputs.equal_range(name); next != end; ++next) open.push_back(next->second);
  }
  Json steps = document.take("steps");
  std::erase_if(steps.items(), [&kept](const Json& each) { return !kept.contains(each["name"].text()); });
  document.take("layout");
  return document.set("steps", std::move(steps));
}

Json with_stand_in_values(const std::string& text, Json params) {
  const Json declared = document_of(text)["params"];
  for (const std::string& name : declared.names()) {
    if (declared[name].is_null() && name != "bizdate" && !params.has(name)) params.set(name, "1");
  }
  return params;
}

Json locate_problems(const std::vector<Problem>& problems, const std::string& text, const Node& document) {
  Json located = Json::array();
  for (const Problem& problem : problems) {
    const Node* section = item_at(document, problem.at);
    const Node* step = section != nullptr && section->key == "steps" ? item_at(*section, problem.at) : nullptr;
    const Node* name = step == nullptr ? nullptr : step->find("name");
    const Node* option = step == nullptr || step->at == problem.at ? nullptr : item_at(*step, problem.at);
    const auto [line, column] = position_in(text, problem.at);
    located.push({{"step", name == nullptr ? Json() : name->text},
                  {"option", option == nullptr ? Json() : option->key},
                  {"message", problem.message},
                  {"hint", problem.hint},
                  {"line", line},
                  {"column", column}});
  }
  return located;
}

}  // namespace penstock::server
