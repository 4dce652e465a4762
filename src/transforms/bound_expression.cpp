#include "transforms/bound_expression.h"

#include <algorithm>

namespace penstock::transforms {
namespace {

void collect_operands(const Tree& tree, std::vector<const Tree*>& operands) {
  for (const Tree& part : tree) {
    if (part.contains("expression_class")) {
      operands.push_back(&part);
    } else if (part.is_structured()) {
      collect_operands(part, operands);
    }
  }
}

}  // namespace

SqlType::SqlType(const Tree& type) : id(text_at(type, "id")) {
  static const std::map<std::string, int> kIntegerDigits = {
      {"TINYINT", 3},   {"UTINYINT", 3}, {"SMALLINT", 5}, {"USMALLINT", 5}, {"INTEGER", 10},
      {"UINTEGER", 10}, {"BIGINT", 19},  {"UBIGINT", 20}, {"HUGEINT", 39},  {"UHUGEINT", 39}};
  if (const auto found = kIntegerDigits.find(id); found != kIntegerDigits.end()) digits = found->second;
  if (is_decimal() && type.at("type_info").is_object()) {
    digits = type["type_info"].at("width");
    scale = type["type_info"].at("scale");
  }
}

SqlType type_of(const Tree& bound) {
  if (is_bound(bound, "BOUND_CONSTANT")) return SqlType(bound.at("value").at("type"));
  return SqlType(bound.value("return_type", Tree::object()));
}

std::vector<const Tree*> operands_of(const Tree& bound) {
  std::vector<const Tree*> operands;
  collect_operands(bound, operands);
  return operands;
}

bool is_bound(const Tree& node, std::string_view expression_class) {
  return text_at(node, "expression_class") == expression_class;
}

uint64_t place_of(const Tree& expression) { return expression.value("query_location", UINT64_MAX); }

BoundQuery::BoundQuery(duckdb::Session& session, const std::string& sql)
    : syntax(parse_query(session, sql)), plan(bind_query(session, sql)) {
  for_each_node(plan, [this](const Tree& node) {
    if (is_bound(node, "BOUND_FUNCTION")) calls_.emplace(place_of(node), &node);
  });
  for_each_node(syntax, [this](const Tree& node) {
    if (text_at(node, "class") == "CAST") written_casts_.emplace(place_of(node), SqlType(node.at("cast_type")));
  });
}

const Tree* BoundQuery::bound_call(const Tree& written) const {
  if (text_at(written, "class") != "FUNCTION" || place_of(written) == UINT64_MAX) return nullptr;
  for (auto [call, end] = calls_.equal_range(place_of(written)); call != end; ++call) {
    if (text_at(*call->second, "name") == text_at(written, "function_name")) return call->second;
  }
  return nullptr;
}

bool BoundQuery::is_asked_for(const Tree& bound) const {
  const SqlType type = type_of(bound);
  const auto [first, end] = written_casts_.equal_range(place_of(bound));
  return std::any_of(first, end,
                     [&](const auto& cast) { return cast.second.id == type.id && cast.second.scale == type.scale; });
}

const Tree& BoundQuery::without_implicit_casts(const Tree& bound) const {
  const Tree* inner = &bound;
  while (is_bound(*inner, "BOUND_CAST") && !is_asked_for(*inner)) inner = &inner->at("child");
  return *inner;
}

}  // namespace penstock::transforms
