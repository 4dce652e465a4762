#include "transforms/aggregate_parts.h"

#include <fmt/format.h>

#include <map>

#include "core/strings.h"
#include "transforms/exact_arithmetic.h"
#include "transforms/syntax_tree.h"

namespace penstock::transforms {
namespace {

using Function = AggregatePart::Function;

Tree& only_item(Tree& query) { return query["statements"][0]["node"]["select_list"][0]; }

Tree parse_expression(duckdb::Session& session, const std::string& expression) {
  return parse_query(session, "SELECT " + duckdb::bracketed(expression));
}

std::string print_expression(duckdb::Session& session, const Tree& expression) {
  constexpr std::string_view kSelect = "SELECT ";
  Tree query = parse_expression(session, "1");
  only_item(query) = expression;
  only_item(query)["alias"] = "";
  return print_query(session, query).substr(kSelect.size());
}

std::optional<Function> function_of(const Tree& node) {
  static const std::map<std::string, Function> kFunctions = {
      {"count", Function::count}, {"count_star", Function::count}, {"sum", Function::sum}, {"avg", Function::avg},
      {"mean", Function::avg},    {"min", Function::min},          {"max", Function::max}};
  const auto found = kFunctions.find(lower(text_at(node, "function_name")));
  if (text_at(node, "class") != "FUNCTION" || found == kFunctions.end() || node["children"].size() > 1)
    return std::nullopt;
  return found->second;
}

}  // namespace

AggregateParts split_aggregates(Workspace& workspace, const NamedTexts& fields) {
  const auto session = workspace.connect();
  AggregateParts split;
  for (const auto& [name, expression] : fields) {
    Tree query = parse_expression(*session, expression);
    prepare_arithmetic(*session, query);
    for_each_node(only_item(query), [&](Tree& node) {
      const auto function = function_of(node);
      if (!function) return;
      const bool counts_rows = node["children"].empty() || text_at(node["children"][0], "class") == "STAR";
      Tree argument = counts_rows ? make_expression(*session, "1") : node["children"][0];
      if (node["filter"].is_object())
        argument = make_expression(*session, "CASE WHEN first THEN second END", node["filter"], argument);
      const AggregatePart& part = split.parts.emplace_back(*function, node["distinct"].get<bool>(),
                                                           fmt::format("_penstock_part{}_", split.parts.size()),
                                                           print_expression(*session, argument));
      Tree field = parse_expression(*session, part.name);
      node = only_item(field);
    });
    split.fields.emplace_back(name, print_expression(*session, only_item(query)));
  }
  return split;
}

std::optional<std::string> find_unrepeatable(Workspace& workspace, const std::string& expression) {
  const auto session = workspace.connect();
  Tree query = parse_expression(*session, expression);
  Names called;
  std::optional<std::string> clock;
  for_each_node(query, [&](const Tree& node) {
    if (text_at(node, "class") == "FUNCTION") called.push_back(enclose(lower(text_at(node, "function_name")), '\''));
    if (text_at(node, "class") != "COLUMN_REF") return;
    const std::string name = lower(node["column_names"].back().get<std::string>());
    if (std::ranges::contains(Names{"current_date", "current_time", "current_timestamp", "localtime", "localtimestamp"},
                              name))
      clock = name;
  });
  if (clock || called.empty()) return clock;
  const std::string found =
      session->value(fmt::format("SELECT min(function_name) FROM duckdb_functions() WHERE stability <> 'CONSISTENT' "
                                 "AND function_name <> 'error' AND function_name IN ({})",
                                 join(called)));
  return found.empty() ? std::nullopt : std::optional(found + "()");
}

}  // namespace penstock::transforms
