#include "transforms/exact_arithmetic.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/number_text.h"
#include "core/strings.h"
#include "transforms/bound_expression.h"

namespace penstock::transforms {
namespace {

constexpr int kNarrowDecimalDigits = 18;  // DuckDB keeps these in 64 bits, and does not widen them by itself

bool is_call(const Tree& node, std::initializer_list<std::string_view> names, size_t arguments) {
  return node.contains("function_name") && std::ranges::contains(names, text_at(node, "function_name")) &&
         node.at("children").size() == arguments;
}

struct Constant {
  int64_t unscaled;
  int scale;
};

std::optional<Constant> exact_constant(const Tree& node) {
  if (text_at(node, "class") != "CONSTANT") return std::nullopt;
  const Tree& value = node.at("value");
  const SqlType type(value.at("type"));
  if (!type.is_exact() || !value.value("value", Tree()).is_number_integer()) return std::nullopt;
  return Constant{.unscaled = value["value"], .scale = type.scale};
}

// One over the constant, if that has an end.
std::optional<std::string> reciprocal(Constant divisor) {
  for (int places = 0; places <= kNarrowDecimalDigits && divisor.unscaled != 0; ++places) {
    const Int128 one = kPowersOfTen[places + divisor.scale];
    if (one % divisor.unscaled != 0) continue;
    char text[kMaxNumberText];
    return std::string(text, write_decimal(text, one / divisor.unscaled, places));
  }
  return std::nullopt;
}

// round(value, places) or CAST(value AS DECIMAL(digits, places)).
struct Rounding {
  Tree* value;
  int places;
};

std::optional<Rounding> as_rounding(Tree& node) {
  if (text_at(node, "class") == "CAST") {
    const SqlType type(node.at("cast_type"));
    return type.is_decimal() ? std::optional(Rounding{&node["child"], type.scale}) : std::nullopt;
  }
  if (is_call(node, {"round"}, 1)) return Rounding{&node["children"][0], 0};
  if (!is_call(node, {"round"}, 2)) return std::nullopt;
  const auto places = exact_constant(node["children"][1]);
  if (!places || places->scale != 0 || places->unscaled < 0 || places->unscaled >= kMaxDecimalDigits)
    return std::nullopt;
  return Rounding{&node["children"][0], static_cast<int>(places->unscaled)};
}

// The digits of an exact number, followed by some zeros, as a 128-bit integer.
std::string digits_of(const char* operand, const SqlType& type, int zeros) {
  const std::string whole = type.scale == 0 ? operand : fmt::format("replace(CAST({} AS VARCHAR), '.', '')", operand);
  return fmt::format("CAST({} AS HUGEINT) * 1{}", whole, std::string(std::max(zeros, 0), '0'));
}

Tree without_places(Tree tree) {
  for_each_node(tree, [](Tree& node) {
    node.erase("query_location");
    node.erase("alias");
  });
  return tree;
}

// Makes the first change that the types call for. It alters the types around it, so each needs a new plan.
class Rewrite {
 public:
  Rewrite(duckdb::Session& session, const std::string& sql) : session_(session), query_(session, sql) {}

  std::optional<std::string> next() {
    for (const auto rule : {&Rewrite::quoted_constant, &Rewrite::arithmetic}) {
      for_each_node(query_.syntax, [&](Tree& node) {
        if (!changed_) (this->*rule)(node);
      });
    }
    return changed_ ? std::optional(print_query(session_, query_.syntax)) : std::nullopt;
  }

 private:
  struct Operands {
    SqlType left, right, result;
  };

  [[nodiscard]] std::optional<Operands> exact_operands(const Tree& call) const {
    const Tree* bound = query_.bound_call(call);
    if (bound == nullptr || bound->at("children").size() != 2) return std::nullopt;
    const auto operand = [&](size_t index) {
      return type_of(query_.without_implicit_casts((*bound)["children"][index]));
    };
    const Operands types{.left = operand(0), .right = operand(1), .result = type_of(*bound)};
    return types.left.is_exact() && types.right.is_exact() ? std::optional(types) : std::nullopt;
  }

  void arithmetic(Tree& node) {
    if (is_call(node, {"+", "-", "*"}, 2)) widen(node);
    if (is_call(node, {"/"}, 2)) multiply_instead(node);
    if (const auto rounding = as_rounding(node); rounding && is_call(*rounding->value, {"/"}, 2)) {
      divide_and_round(*rounding->value, rounding->places);
    }
  }

  void widen(Tree& call) {
    const auto types = exact_operands(call);
    if (!types || !types->result.is_decimal() || types->result.digits != kNarrowDecimalDigits) return;
    Tree wide = call;
    const std::string cast = fmt::format("CAST(first AS DECIMAL({},{}))", kNarrowDecimalDigits + 1, types->left.scale);
    wide["children"][0] = make_expression(session_, cast, call["children"][0]);
    replace_call(call, wide);
  }

  void multiply_instead(Tree& division) {
    const auto divisor = exact_constant(division["children"][1]);
    const auto factor = divisor ? reciprocal(*divisor) : std::nullopt;
    if (!factor || !exact_operands(division)) return;
    replace_call(division, make_expression(session_, "first * " + *factor, division["children"][0]));
  }

  void divide_and_round(Tree& division, int places) {
    const auto types = exact_operands(division);
    if (!types) return;
    const int shift = places + types->right.scale - types->left.scale;
    const std::string unit = places == 0 ? "1" : "0." + std::string(places - 1, '0') + "1";
    const std::string quotient =
        fmt::format("CAST(_penstock_quotient({}, {}) AS DECIMAL(38,0)) * {}", digits_of("first", types->left, shift),
                    digits_of("second", types->right, -shift), unit);
    replace_call(division, make_expression(session_, quotient, division["children"][0], division["children"][1]));
  }

  // An expression that GROUP BY repeats is bound only once, and its copies must stay alike.
  void replace_call(Tree& call, const Tree& replacement) {
    const Tree form = without_places(call);
    const std::string name = text_at(call, "function_name");
    std::vector<Tree*> copies = {&call};
    for_each_node(query_.syntax, [&](Tree& node) {
      if (text_at(node, "function_name") != name || query_.bound_call(node) != nullptr) return;
      if (without_places(node) == form) copies.push_back(&node);
    });
    for (Tree* copy : copies) replace_expression(*copy, replacement);
    changed_ = true;
  }

  // Parameters arrive in quotes, so this is how they meet numbers and dates.
  void quoted_constant(Tree& node) {
    if (text_at(node, "class") != "CONSTANT" || SqlType(node["value"].at("type")).id != "VARCHAR") return;
    const std::string text = text_at(node["value"], "value");
    const auto numeral = Numeral::read(text);
    if (!numeral) return;
    std::string exact;
    for_each_node(query_.plan, [&](const Tree& cast) {
      if (!is_bound(cast, "BOUND_CAST") || place_of(cast) != place_of(node)) return;
      if (!is_bound(cast["child"], "BOUND_CONSTANT") || text_at(cast["child"]["value"], "value") != text) return;
      const SqlType type = type_of(cast);
      if (type.is_exact() && numeral->span().last < -type.scale) {
        Buffer plain;
        numeral->append_plain(plain);
        exact = plain.view();
      } else if ((type.id == "DATE" || type.id.starts_with("TIMESTAMP")) && text.size() == 8 &&
                 numeral->whole == text) {
        exact = fmt::format("'{}-{}-{}'", text.substr(0, 4), text.substr(4, 2), text.substr(6));
      }
    });
    if (exact.empty()) return;
    replace_expression(node, make_expression(session_, exact));
    changed_ = true;
  }

  duckdb::Session& session_;
  BoundQuery query_;
  bool changed_ = false;
};

// As a parameter arrives.
bool is_quoted_zero(const Tree& constant) {
  if (SqlType(constant["value"].at("type")).id != "VARCHAR") return false;
  const std::string text = text_at(constant["value"], "value");
  const auto numeral = Numeral::read(trim(text));
  return numeral && numeral->span() == Numeral::Span();
}

}  // namespace

bool prepare_arithmetic(duckdb::Session& session, Tree& syntax) {
  bool changed = false;
  for_each_node(syntax, [&](Tree& node) {
    // DuckDB would print 1e0 as 1.0, which reads back as a decimal.
    if (text_at(node, "class") == "CONSTANT" && SqlType(node["value"].at("type")).is_float()) {
      replace_expression(node, make_expression(session, "CAST(first AS DOUBLE)", node));
    }
    if (is_call(node, {"/", "//", "%", "divide", "mod", "fdiv", "fmod"}, 2)) {
      Tree& divisor = node["children"][1];
      if (const auto constant = exact_constant(divisor)) {
        if (constant->unscaled == 0) throw Error(ErrorKind::invalid, "division by zero");
      } else if (text_at(divisor, "class") != "CONSTANT") {
        divisor = make_expression(session, "_penstock_divisor(first)", divisor);
        changed = true;
      } else if (is_quoted_zero(divisor)) {
        throw Error(ErrorKind::invalid, "division by zero");
      }
    }
    if (const auto rounding = as_rounding(node); rounding && is_call(*rounding->value, {"avg", "mean"}, 1)) {
      Tree sum = *rounding->value, count = sum;
      sum["function_name"] = "sum";
      count["function_name"] = "count";
      *rounding->value = make_expression(session, "first / nullif(second, 0)", sum, count);
      changed = true;
    }
  });
  return changed;
}

std::string make_exact(duckdb::Session& session, const std::string& sql) {
  Tree syntax = parse_query(session, sql);
  const bool changed = prepare_arithmetic(session, syntax);
  std::string exact = print_query(session, syntax);
  bool rewritten = false;
  for (; auto next = Rewrite(session, exact).next(); rewritten = true) exact = std::move(*next);
  return changed || rewritten ? exact : sql;
}

void define_arithmetic(duckdb::Session& session) {
  session.execute("CREATE MACRO _penstock_divisor(d) AS CASE WHEN d = 0 THEN error('division by zero') ELSE d END");
  // Halves go away from zero, as in round().
  session.execute("CREATE MACRO _penstock_quotient(n, d) AS (2 * n + sign(n) * abs(d)) // (2 * d)");
}

}  // namespace penstock::transforms
