#pragma once

#include <map>
#include <optional>
#include <vector>

#include "transforms/syntax_tree.h"

namespace penstock::transforms {

// A type in a Tree.
struct SqlType {
  explicit SqlType(const Tree& type);

  std::string id;
  int digits = 0, scale = 0;  // of an integer or a decimal

  [[nodiscard]] bool is_exact() const { return digits > 0; }
  [[nodiscard]] bool is_decimal() const { return id == "DECIMAL"; }
  [[nodiscard]] bool is_float() const { return id == "DOUBLE" || id == "FLOAT"; }
};

SqlType type_of(const Tree& bound);
std::vector<const Tree*> operands_of(const Tree& bound);
bool is_bound(const Tree& node, std::string_view expression_class);

// A query's syntax beside its plan. Their expressions are matched by where in the text they stand.
class BoundQuery {
 public:
  BoundQuery(duckdb::Session& session, const std::string& sql);

  Tree syntax, plan;

  // The call in the plan that a call in the syntax became, if it kept its place.
  [[nodiscard]] const Tree* bound_call(const Tree& written) const;
  // Whether the author wrote a CAST to this type where the bound expression stands.
  [[nodiscard]] bool is_asked_for(const Tree& bound) const;
  [[nodiscard]] const Tree& without_implicit_casts(const Tree& bound) const;

 private:
  std::multimap<uint64_t, const Tree*> calls_;
  std::multimap<uint64_t, SqlType> written_casts_;
};

uint64_t place_of(const Tree& expression);

}  // namespace penstock::transforms
