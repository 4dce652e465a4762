#include "transforms/plan_mixing.h"

#include <algorithm>
#include <map>
#include <ranges>

#include "transforms/bound_expression.h"

namespace penstock::transforms {
namespace {

// Empty unless the expression is a plain column.
std::string field_of(const Tree& expression) {
  const std::string name = is_bound(expression, "BOUND_REF") ? text_at(expression, "alias") : "";
  return name.substr(name.rfind('.') + 1);
}

Names fields_of(const Tree& expressions) { return {std::from_range, expressions | std::views::transform(field_of)}; }

class PlanWalk {
 public:
  explicit PlanWalk(const Names& tables) : tables_(tables) {}

  // Returns the inputs whose rows reach the operator.
  Mixing::Inputs visit(const Tree& node) {
    const std::string type = text_at(node, "type");
    if (type == "LOGICAL_CTE_REF") return named_queries_[node.at("cte_index")];
    Mixing::Inputs inputs = read_by(node);
    std::vector<Mixing::Inputs> children;
    for (const Tree& child : node.at("children")) {
      inputs.insert_range(children.emplace_back(visit(child)));
      if (type.ends_with("_CTE") && children.size() == 1) named_queries_[node.at("table_index")] = inputs;
    }
    if (type == "LOGICAL_MATERIALIZED_CTE") return children.back();
    if (children.size() == 2 && type != "LOGICAL_UNION") note_match(node, children);
    if (children.size() == 1) note_groups(node, inputs);
    return inputs;
  }

  Mixing mixing;

 private:
  [[nodiscard]] Mixing::Inputs read_by(const Tree& node) const {
    if (text_at(node, "name") != "seq_scan") return {};
    const auto table = std::ranges::find(tables_, text_at(node.at("function_data"), "table"));
    return {static_cast<size_t>(table - tables_.begin())};
  }

  void note_groups(const Tree& node, const Mixing::Inputs& inputs) {
    const std::string type = text_at(node, "type");
    const auto add = [&](Names by) { mixing.groups.push_back({inputs, std::move(by)}); };
    if (type == "LOGICAL_LIMIT") add({});
    if (text_at(node, "distinct_type") == "DISTINCT_ON") add(fields_of(node.at("distinct_targets")));
    if (type == "LOGICAL_AGGREGATE_AND_GROUP_BY")
      add(node.at("grouping_sets").size() > 1 ? Names() : fields_of(node.at("groups")));
    if (type != "LOGICAL_WINDOW") return;
    for (const Tree& window : node.at("expressions")) add(fields_of(window.at("partitions")));
  }

  void note_match(const Tree& node, const std::vector<Mixing::Inputs>& sides) {
    const std::string kind = text_at(node, "join_type");
    const bool is_inner = kind.empty() ? text_at(node, "type") != "LOGICAL_EXCEPT" : kind == "INNER" || kind == "SEMI";
    Mixing::Match match{.sides = {sides[0], sides[1]},
                        .may_be_missing = {kind == "RIGHT" || kind == "FULL", !is_inner && kind != "RIGHT"}};
    for (const Tree& condition : node.value("conditions", Tree::array())) {
      if (text_at(condition, "comparison") == "COMPARE_EQUAL")
        match.equal_fields.emplace_back(field_of(condition.at("left")), field_of(condition.at("right")));
    }
    mixing.matches.push_back(std::move(match));
  }

  const Names& tables_;
  std::map<uint64_t, Mixing::Inputs> named_queries_;
};

}  // namespace

Mixing mixing_in(const Tree& plan, const Names& tables) {
  PlanWalk walk(tables);
  walk.visit(plan.at("plans").at(0));
  return std::move(walk.mixing);
}

}  // namespace penstock::transforms
