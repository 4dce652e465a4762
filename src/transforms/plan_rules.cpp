#include "transforms/plan_rules.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/strings.h"
#include "transforms/bound_expression.h"

namespace penstock::transforms {
namespace {

bool is_one_of(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::contains(words, word);
}

Error refusal(const std::string& message, const std::string& hint) {
  return Error(ErrorKind::invalid, message).hint(hint);
}

void check_sight(const Tree& node, Sight sight) {
  const std::string type = text_at(node, "type"), name = text_at(node, "name");
  const bool reads_elsewhere = type == "LOGICAL_GET" && !is_one_of(name, {"seq_scan", "range", "generate_series",
                                                                          "unnest", "json_each", "json_tree"});
  if (reads_elsewhere || (is_bound(node, "BOUND_FUNCTION") && name == "current_setting")) {
    throw refusal(fmt::format("{}() is not allowed here: a step sees only the rows that it is given", name),
                  "read other data with an input step");
  }
  if (sight == Sight::row && type.starts_with("LOGICAL_") && !is_one_of(type, {"LOGICAL_PROJECTION", "LOGICAL_GET"})) {
    throw refusal("this step works on one row at a time, so it takes no aggregate, window, subquery or unnest",
                  "use an aggregate or a sql step");
  }
}

Error through_double(const std::string& name) {
  if (name == "/") {
    return refusal("a quotient of decimals may have no end, and would be rounded to a DOUBLE",
                   "say how many places it has, as in round(a / b, 2), dividing last; or write CAST(a AS DOUBLE) / b");
  }
  if (is_one_of(name, {"avg", "mean"})) {
    return refusal("an average of decimals may have no end, and would be rounded to a DOUBLE",
                   "say how many places it has, as in round(avg(x), 2); or write avg(CAST(x AS DOUBLE))");
  }
  return refusal(fmt::format("{} would round a decimal to a DOUBLE", name.empty() ? "this" : "'" + name + "'"),
                 "write CAST(x AS DOUBLE) if that is close enough, and divide as in round(a / b, 2)");
}

class NumberRules {
 public:
  explicit NumberRules(const BoundQuery& query) : query_(query) {}

  // `parent` is an expression, or the operator of the plan that holds some.
  void check_operands(const Tree& parent) const {
    const std::string name = text_at(parent, "name");
    const std::vector<const Tree*> operands = operands_of(parent);
    const bool floats_wanted =
        parent.contains("expression_class") &&
        ((query_.is_asked_for(parent) && type_of(parent).is_float()) || has_chosen_float(operands));
    for (const Tree* operand : operands) {
      const Tree& source = query_.without_implicit_casts(*operand);
      const SqlType from = type_of(source), to = type_of(*operand);
      if (!from.is_decimal()) continue;
      if (to.is_exact() && to.scale < from.scale) {
        throw refusal(
            fmt::format("a decimal with {} places would be rounded to {} to fit beside another", from.scale, to.scale),
            fmt::format("CAST both to DECIMAL(38,{})", from.scale));
      }
      if (floats_wanted || is_bound(source, "BOUND_CONSTANT")) continue;
      const bool averages = is_one_of(name, {"avg", "mean"});
      if (to.is_float() || averages) throw through_double(name);
      if (is_one_of(name, {"median", "quantile_cont", "mad"})) {
        throw refusal(fmt::format("{}() would round a value that lies between two decimals", name),
                      "use quantile_disc(), or CAST the argument to DOUBLE");
      }
    }
  }

 private:
  // A float that the data or the author brought in, unlike the quotient of two integers.
  [[nodiscard]] bool is_chosen_float(const Tree& bound) const {
    const Tree& source = query_.without_implicit_casts(bound);
    if (!type_of(source).is_float()) return false;
    if (!is_bound(source, "BOUND_FUNCTION") || query_.is_asked_for(source)) return true;
    const std::vector<const Tree*> operands = operands_of(source);
    return operands.empty() || has_chosen_float(operands);
  }
  [[nodiscard]] bool has_chosen_float(const std::vector<const Tree*>& operands) const {
    return std::ranges::any_of(operands, [this](const Tree* operand) { return is_chosen_float(*operand); });
  }

  const BoundQuery& query_;
};

// Such a constant would otherwise make every row look bad.
void check_constant(duckdb::Session& session, const Tree& cast) {
  if (!is_bound(cast, "BOUND_CAST") || cast.at("try_cast") || !is_bound(cast["child"], "BOUND_CONSTANT")) return;
  const Tree& value = cast["child"]["value"];
  const SqlType type = type_of(cast);
  const bool is_plain = type.is_exact() || type.is_float() || type.id.starts_with("TIME") ||
                        is_one_of(type.id, {"DATE", "INTERVAL", "UUID", "BOOLEAN"});
  if (!is_plain || SqlType(value.at("type")).id != "VARCHAR" || value.at("is_null")) return;
  const std::string name = type.is_decimal() ? fmt::format("DECIMAL({},{})", type.digits, type.scale) : type.id;
  const std::string text = enclose(text_at(value, "value"), '\'');
  if (session.value(fmt::format("SELECT count(TRY_CAST({} AS {}))", text, name)) == "0") {
    throw Error(ErrorKind::invalid, fmt::format("{} is not a valid {}", text, name));
  }
}

}  // namespace

void check_plan(duckdb::Session& session, const std::string& sql, Sight sight) {
  BoundQuery query(session, sql);
  const NumberRules numbers(query);
  for_each_node(query.plan, [&](const Tree& node) { check_sight(node, sight); });
  for_each_node(query.plan, [&](const Tree& node) {
    check_constant(session, node);
    if (node.contains("expression_class") || text_at(node, "type").starts_with("LOGICAL_"))
      numbers.check_operands(node);
  });
}

}  // namespace penstock::transforms
