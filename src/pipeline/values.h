#pragma once

#include <chrono>
#include <string>
#include <utility>
#include <vector>

#include "pipeline/option.h"
#include "pipeline/pipeline.h"

// The kinds of value that options take. Parameters are filled into all but verbatim().
namespace penstock::values {

Value<std::string> verbatim();
Value<std::string> text();
Value<std::string> name(const std::string& label = "name");  // text that is not empty
Value<std::string> sql();                                    // in the syntax of the step's connection
Value<std::string> path();                                   // made absolute
Value<std::string> table_expression();
Value<TableName> table_name();
Value<bool> boolean();
std::optional<bool> truth_of(std::string_view text);  // as boolean() reads it
Value<size_t> integer(size_t min, size_t max);
Value<size_t> size(size_t min, size_t max);
Value<std::chrono::milliseconds> duration(std::chrono::milliseconds min, std::chrono::milliseconds max);
Value<std::vector<FieldSpec>> field_list();

// The position of one of `names`.
Value<size_t> one_of(const Names& names);

// `names` are in the order of the enumerators.
template <typename Enum>
Value<Enum> choice(const Names& names) {
  Value<size_t> position = one_of(names);
  return {
      .shape = position.shape,
      .read = [read = position.read](const Node& node, Scope& scope) { return static_cast<Enum>(read(node, scope)); },
      .show = [names](const Enum& value) { return names.at(static_cast<size_t>(value)); }};
}

inline Value<Consistency> consistency() { return choice<Consistency>({"snapshot", "per_split"}); }

Value<Names> one_or_more(const Value<std::string>& item);
Value<Names> distinct_names();  // one or more

using Pairs = std::vector<std::pair<std::string, std::string>>;
Value<Pairs> map_of(const Value<std::string>& item);  // in the order written

Shape either(std::vector<Shape> alternatives);

// `value`, after `check` has seen it and its node. The check throws or reports.
template <typename T, typename Check>
Value<T> checked(Value<T> value, Check check) {
  value.read = [read = std::move(value.read), check](const Node& node, Scope& scope) {
    T result = read(node, scope);
    check(result, node, scope);
    return result;
  };
  return value;
}

}  // namespace penstock::values
