#pragma once

#include <optional>
#include <vector>

#include "pipeline/transform_options.h"
#include "transforms/workspace.h"

// What a stream needs to know about expressions.
namespace penstock::transforms {

// One call of an aggregate function from which a row can be taken out again.
struct AggregatePart {
  enum class Function : uint8_t { count, sum, avg, min, max };
  Function function;
  bool is_distinct;
  std::string name;      // of the field that stands for it; no other text in an expression holds that name
  std::string argument;  // an expression that is NULL for the rows that do not count
};

struct AggregateParts {
  std::vector<AggregatePart> parts;
  NamedTexts fields;  // the step's expressions, with the parts' names in place of the calls
};

AggregateParts split_aggregates(Workspace& workspace, const NamedTexts& fields);

// A function in the expression whose result depends on more than its arguments, such as now().
std::optional<std::string> find_unrepeatable(Workspace& workspace, const std::string& expression);

}  // namespace penstock::transforms
