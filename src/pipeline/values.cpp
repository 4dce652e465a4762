#include "pipeline/values.h"

#include <algorithm>
#include <set>

#include "core/strings.h"
#include "pipeline/characters.h"
#include "pipeline/mistakes.h"
#include "pipeline/sql_parameters.h"
#include "pipeline/table_pattern.h"
#include "pipeline/units.h"

namespace penstock::values {
namespace {

using Form = Shape::Form;

const std::string& written(const Node& node, const Scope& scope, std::string_view expected) {
  if (node.kind != Node::Kind::scalar) throw wrong_value(node, scope, expected);
  return node.text;
}

// The scalar with its parameters filled in.
Node expanded(const Node& node, Scope& scope, std::string_view expected) {
  return {.kind = Node::Kind::scalar, .text = substitute(written(node, scope, expected), scope.resolver(node))};
}

std::string read_table_expression(const Node& node, Scope& scope) {
  return bind_table_expression(written(node, scope, "text, such as a table's name"), scope.resolver(node));
}

uint64_t read_amount(const Node& node, Scope& scope, const Units& units, uint64_t min, uint64_t max, const char* what) {
  const std::string expected = what + (" from " + units.show(min)) + " to " + units.show(max);
  const Node value = expanded(node, scope, expected);
  const auto amount = units.parse(value.text);
  if (!amount || *amount < min || *amount > max) throw wrong_value(value, scope, expected);
  return *amount;
}

}  // namespace

Value<std::string> verbatim() {
  return {.shape = {.form = Form::text, .label = "text"},
          .read = [](const Node& node, Scope& scope) { return written(node, scope, "text"); }};
}

Value<std::string> text() {
  return {.shape = {.form = Form::text, .label = "text"},
          .read = [](const Node& node, Scope& scope) { return expanded(node, scope, "text").text; }};
}

Value<std::string> name(const std::string& label) {
  return {.shape = {.form = Form::text, .label = label}, .read = [label](const Node& node, Scope& scope) {
            const Node value = expanded(node, scope, "a " + label);
            if (value.text.empty()) throw wrong_value({}, scope, "a " + label);
            return value.text;
          }};
}

Value<std::string> sql() {
  return {.shape = {.form = Form::text, .label = "SQL", .picker = "expression"},
          .read = [](const Node& node, Scope& scope) {
            return bind_sql(trim(written(node, scope, "SQL")), scope.syntax(), scope.resolver(node));
          }};
}

Value<std::string> path() {
  const Value<std::string> file = picked("upload", name("path"));
  return {
      .shape = file.shape, .read = [read = file.read](const Node& node, Scope& scope) {
        const std::string given = read(node, scope);
        if (scope.confinement != nullptr && (given.contains('/') || given.contains('\0') || given.starts_with('.'))) {
          throw mistake("on the server, " + shown(scope.key) + " names a file among the project's uploads",
                        "give its name alone, without a folder");
        }
        return (scope.folder / given).lexically_normal().string();
      }};
}

Value<std::string> table_expression() {
  return {.shape = {.form = Form::text, .label = "table expression", .picker = "table"},
          .read = [](const Node& node, Scope& scope) {
            std::string expression = read_table_expression(node, scope);
            scope.table_names += parse_table_expression(expression).size();
            if (scope.table_names > 5 * kMaxTablePatterns) {
              scope.give_up(node.at, mistake("the table expressions expand to more than " +
                                                 std::to_string(5 * kMaxTablePatterns) + " names in all",
                                             "use *"));
            }
            return expression;
          }};
}

Value<TableName> table_name() {
  return {.shape = {.form = Form::text, .label = "table name", .picker = "table"},
          .read = [](const Node& node, Scope& scope) { return parse_table_name(read_table_expression(node, scope)); }};
}

std::optional<bool> truth_of(std::string_view text) {
  const std::string word = lower(text);
  if (word == "true" || word == "yes" || word == "on") return true;
  if (word == "false" || word == "no" || word == "off") return false;
  return std::nullopt;
}

Value<bool> boolean() {
  return {.shape = {.form = Form::boolean, .label = "`true`, `false`"},
          .read =
              [](const Node& node, Scope& scope) {
                const Node value = expanded(node, scope, "true or false");
                if (const auto truth = truth_of(value.text)) return *truth;
                throw wrong_value(value, scope, "true or false");
              },
          .show = [](const bool& value) { return value ? "true" : "false"; }};
}

Value<size_t> integer(size_t min, size_t max) {
  const std::string range = std::to_string(min) + " to " + std::to_string(max);
  return {.shape = {.form = Form::integer, .label = range, .min = min, .max = max},
          .read =
              [=](const Node& node, Scope& scope) {
                const std::string expected = "a whole number from " + range;
                const Node value = expanded(node, scope, expected);
                std::string digits =
                    value.text.ends_with(".0") ? value.text.substr(0, value.text.size() - 2) : value.text;
                std::erase(digits, '_');
                const auto number = static_cast<size_t>(to_integer(digits));
                if (!is_digits(digits) || digits.size() > 18 || number < min || number > max) {
                  throw wrong_value(value, scope, expected);
                }
                return number;
              },
          .show = [](const size_t& value) { return std::to_string(value); }};
}

Value<size_t> size(size_t min, size_t max) {
  return {.shape = {.form = Form::amount, .label = kBytes.show(min) + " to " + kBytes.show(max)},
          .read = [=](const Node& node, Scope& scope) { return read_amount(node, scope, kBytes, min, max, "a size"); },
          .show = [](const size_t& value) { return kBytes.show(value); }};
}

Value<std::chrono::milliseconds> duration(std::chrono::milliseconds min, std::chrono::milliseconds max) {
  const auto show = [](const std::chrono::milliseconds& value) { return kMilliseconds.show(value.count()); };
  return {.shape = {.form = Form::amount, .label = show(min) + " to " + show(max)},
          .read =
              [=](const Node& node, Scope& scope) {
                return std::chrono::milliseconds(
                    read_amount(node, scope, kMilliseconds, min.count(), max.count(), "a duration"));
              },
          .show = show};
}

Value<size_t> one_of(const Names& names) {
  return {.shape = {.form = Form::choice, .choices = names}, .read = [=](const Node& node, Scope& scope) {
            // YAML reads the word null as no value, but it can be a choice.
            const bool is_null_word = node.kind == Node::Kind::null && !node.text.empty();
            const std::string word = is_null_word ? node.text : expanded(node, scope, "one of " + join(names)).text;
            const auto found = std::ranges::find(names, word);
            if (found != names.end()) return static_cast<size_t>(found - names.begin());
            throw unknown(scope.key, word, names);
          }};
}

Value<Names> one_or_more(const Value<std::string>& item) {
  return {.shape = either({item.shape, {.form = Form::list, .parts = {item.shape}}}),
          .read = [read = item.read](const Node& node, Scope& scope) {
            if (node.kind != Node::Kind::list) return Names{read(node, scope)};
            Names items;
            for (const Node& element : node.items)
              scope.attempt(element, [&] { items.push_back(read(element, scope)); });
            return items;
          }};
}

Value<Names> distinct_names() {
  return checked(one_or_more(name()), [](const Names& names, const Node& /*node*/, const Scope& scope) {
    std::set<std::string> seen;
    for (const std::string& item : names) {
      if (!seen.insert(item).second) throw mistake(shown(scope.key) + " lists " + shown(item) + " twice");
    }
  });
}

Value<Pairs> map_of(const Value<std::string>& item) {
  return {.shape = {.form = Form::map, .parts = {item.shape}},
          .read = [read = item.read](const Node& node, Scope& scope) {
            if (node.kind != Node::Kind::map) throw wrong_value(node, scope, "a map");
            Pairs pairs;
            for (const Node& entry : node.items) {
              scope.key = entry.key;
              scope.attempt(entry, [&] { pairs.emplace_back(entry.key, read(entry, scope)); });
            }
            return pairs;
          }};
}

Shape either(std::vector<Shape> alternatives) { return {.form = Form::either, .parts = std::move(alternatives)}; }

}  // namespace penstock::values
