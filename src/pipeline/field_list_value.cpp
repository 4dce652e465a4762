// The `fields` option: a YAML list, or text in one of the pasted forms.
#include <limits>

#include "pipeline/field_list.h"
#include "pipeline/mistakes.h"
#include "pipeline/values.h"

namespace penstock::values {
namespace {

// Other tools export an absent type or comment as null.
Value<std::string> optional_text() {
  Value<std::string> value = verbatim();
  value.read = [read = value.read](const Node& node, Scope& scope) {
    return node.kind == Node::Kind::null ? "" : read(node, scope);
  };
  return value;
}

Value<ListedField> entry() {
  using F = ListedField;
  return group<F>(
      "a field",
      {option("name", &F::name, name(), "The field's name.", {.example = "price", .required = true}),
       option("type", &F::type, optional_text(), "A type name of MySQL, PostgreSQL or DuckDB, or a mapping type.",
              {.example = "\"decimal(10,2)\""}),
       option("mapType", &F::map_type, optional_text(),
              "Long, Double, String, Boolean, Date or Bytes. It stands in for a `type` that is absent or not known.",
              {.example = "Double"}),
       option("comment", &F::comment, optional_text(), "The comment that a created column gets.",
              {.example = "Net price"}),
       option("key", &F::is_key, boolean(), "Whether the field is part of the primary key.", {.example = "true"}),
       option("index", &F::index, integer(0, std::numeric_limits<int>::max()),
              "Orders the fields. It is no position in the source.", {.example = "1", .otherwise = "as listed"})});
}

std::vector<ListedField> read_entries(const Value<ListedField>& entry, const Node& list, Scope& scope) {
  std::vector<ListedField> fields;
  for (const Node& item : list.items) {
    scope.attempt(item, [&] {
      fields.push_back(item.kind == Node::Kind::map ? entry.read(item, scope)
                                                    : ListedField{.name = name().read(item, scope)});
    });
  }
  return fields;
}

// Problems inside the text are placed at the start of it, and say where in it they are.
std::vector<ListedField> read_json(const Value<ListedField>& entry, const std::string& json, size_t at, Scope& scope) {
  const size_t first_new = scope.problems.size();
  const Node list = parse_document(json, scope.problems);
  if (list.kind == Node::Kind::map) throw mistake("a JSON field list is an array", "put [ ] around it");
  const std::string_view source = std::exchange(scope.source, json);
  std::vector<ListedField> fields = read_entries(entry, list, scope);
  scope.source = source;
  for (size_t i = first_new; i < scope.problems.size(); ++i) {
    Problem& problem = scope.problems[i];
    const auto [line, column] = position_in(json, std::exchange(problem.at, at));
    problem.message += " (line " + std::to_string(line) + ", column " + std::to_string(column) + " of the list)";
  }
  return fields;
}

}  // namespace

Value<std::vector<FieldSpec>> field_list() {
  const Value<ListedField> field = entry();
  return {.shape = either({{.form = Shape::Form::list, .parts = {either({name().shape, field.shape})}},
                           {.form = Shape::Form::text, .label = "JSON, TEXT or DDL text"}}),
          .read = [field](const Node& node, Scope& scope) {
            if (node.kind == Node::Kind::list) return to_field_specs(read_entries(field, node, scope));
            if (node.kind != Node::Kind::scalar) throw wrong_value(node, scope, "a list, or JSON, TEXT or DDL text");
            const std::string pasted = with_plain_spaces(normalize_text(node.text));
            const std::string text(without_heading(pasted));
            const FieldListForm form = form_of(text);
            if (form == FieldListForm::json) return to_field_specs(read_json(field, text, node.at, scope));
            return to_field_specs(form == FieldListForm::ddl ? parse_ddl_fields(text) : parse_text_fields(text));
          }};
}

}  // namespace penstock::values
