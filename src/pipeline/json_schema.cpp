#include <algorithm>
#include <nlohmann/json.hpp>

#include "core/strings.h"
#include "pipeline/characters.h"
#include "pipeline/format.h"
#include "pipeline/reference.h"

namespace penstock {
namespace {

using Json = nlohmann::ordered_json;
using Form = Shape::Form;

Json typed(const std::string& text, const Shape& shape) {
  if (shape.form == Form::integer && is_digits(text)) return to_integer(text);
  if (shape.form == Form::either) return typed(text, shape.parts.front());
  if (shape.form == Form::boolean) return text == "true";
  return text;
}

Json to_json(const Node& node, const Shape& shape) {
  if (node.kind == Node::Kind::scalar) return typed(node.text, shape);
  Json json = node.kind == Node::Kind::list ? Json::array() : Json::object();
  for (const Node& item : node.items) {
    const auto option = std::ranges::find(shape.options, item.key, &Option::name);
    Json value = to_json(item, option == shape.options.end() ? Shape() : option->shape);
    (node.kind == Node::Kind::list ? json.emplace_back() : json[item.key]) = std::move(value);
  }
  return json;
}

Json from_yaml(std::string_view yaml, const Shape& shape) {
  std::vector<Problem> problems;
  return to_json(parse_document(std::string(yaml), problems), shape);
}

Json schema_of(const Shape& shape);

Json group_schema(const std::vector<Option>& options) {
  Json schema = {{"type", "object"}, {"additionalProperties", false}};
  for (const Option& option : options) {
    if (option.notes.required) schema["required"].push_back(option.name);
    Json property = {{"description", option.description}};
    property.update(schema_of(option.shape));
    if (!option.default_value.empty()) property["default"] = from_yaml(option.default_value, option.shape);
    if (!option.notes.example.empty()) property["examples"].push_back(from_yaml(option.notes.example, option.shape));
    schema["properties"][option.name] = std::move(property);
  }
  return schema;
}

Json or_parameter(const Json& schema) { return {{"anyOf", {schema, {{"$ref", "#/$defs/parameter"}}}}}; }

Json schema_of(const Shape& shape) {
  switch (shape.form) {
    case Form::any:
      return Json::object();
    case Form::text:
      return {{"$ref", "#/$defs/text"}};
    case Form::integer:
      return or_parameter({{"type", "integer"}, {"minimum", shape.min}, {"maximum", shape.max}});
    case Form::boolean:
      return or_parameter({{"type", "boolean"}});
    case Form::amount:
      return or_parameter({{"type", Json::array({"string", "number"})}, {"pattern", "^[0-9.]+ *[A-Za-z%]*$"}});
    case Form::choice: {
      Json choices = shape.choices;
      if (std::ranges::contains(shape.choices, "null")) choices.push_back(nullptr);
      const Json schema = {{"enum", choices}};
      return shape.choices.size() == 1 ? schema : or_parameter(schema);
    }
    case Form::list:
      return {{"type", "array"}, {"items", schema_of(shape.parts.front())}};
    case Form::map:
      return {{"type", "object"}, {"additionalProperties", schema_of(shape.parts.front())}};
    case Form::group:
      return group_schema(shape.options);
    case Form::either:
      break;
  }
  Json alternatives = Json::array();
  for (const Shape& part : shape.parts) alternatives.push_back(schema_of(part));
  return {{"anyOf", alternatives}};
}

}  // namespace

std::string json_schema() {
  Json schema = {{"$schema", "https://json-schema.org/draft/2020-12/schema"}, {"title", "Penstock pipeline"}};
  schema.update(schema_of(pipeline_format().shape));
  // YAML gives an unquoted 20240101 or true a type, but Penstock takes the text.
  schema["$defs"]["text"]["type"] = {"string", "number", "boolean"};
  schema["$defs"]["parameter"] = {{"type", "string"}, {"pattern", R"(\$[{\[])"}};
  return schema.dump(2) + "\n";
}

}  // namespace penstock
