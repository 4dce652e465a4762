#include "transforms/syntax_tree.h"

#include <fmt/format.h>

#include "core/strings.h"

namespace penstock::transforms {
namespace {

Tree describe(duckdb::Session& session, std::string_view function, const std::string& sql,
              std::string_view options = "") {
  Tree tree = Tree::parse(session.value(fmt::format("SELECT {}({}{})", function, enclose(sql, '\''), options)));
  if (!tree.at("error")) return tree;
  const std::string message = text_at(tree, "error_message");
  if (message.starts_with("Only SELECT")) throw Error(ErrorKind::invalid, "the SQL must be one SELECT");
  const size_t overloads = message.find("\tCandidate functions:");
  throw Error(duckdb::classify(message.substr(0, overloads)).reclassify(ErrorKind::invalid));
}

}  // namespace

Tree parse_query(duckdb::Session& session, const std::string& sql) {
  Tree tree = describe(session, "json_serialize_sql", sql);
  if (tree.at("statements").size() != 1) throw Error(ErrorKind::invalid, "the SQL must be one SELECT");
  return tree;
}

Tree bind_query(duckdb::Session& session, const std::string& sql) {
  return describe(session, "json_serialize_plan", sql, ", optimize := false");
}

std::string print_query(duckdb::Session& session, const Tree& query) {
  return session.value(fmt::format("SELECT json_deserialize_sql({})", enclose(query.dump(), '\'')));
}

Tree make_expression(duckdb::Session& session, const std::string& pattern, const Tree& first, const Tree& second) {
  Tree expression = parse_query(session, "SELECT " + pattern)["statements"][0]["node"]["select_list"][0];
  for_each_node(expression, [&](Tree& node) {
    if (text_at(node, "class") == "COLUMN_REF") node = node["column_names"][0] == "first" ? first : second;
  });
  return expression;
}

void replace_expression(Tree& old, Tree replacement) {
  const std::string alias = text_at(old, "alias");
  // The old expression may be a part of the new one, where it must not repeat the alias.
  for_each_node(replacement, [&](Tree& node) {
    if (node == old) node["alias"] = "";
  });
  replacement["alias"] = alias;
  old = std::move(replacement);
}

void for_each_node(Tree& tree, const std::function<void(Tree&)>& visit) {
  if (!tree.is_structured()) return;
  for (Tree& child : tree) for_each_node(child, visit);
  if (tree.is_object()) visit(tree);
}

std::string text_at(const Tree& node, const char* key) {
  const auto found = node.find(key);
  return found != node.end() && found->is_string() ? found->get<std::string>() : "";
}

}  // namespace penstock::transforms
