#pragma once

#include <vector>

#include "pipeline/mistakes.h"
#include "pipeline/step_type.h"
#include "pipeline/values.h"

namespace penstock {

std::vector<StepType> transform_step_types();
std::vector<StepType> secret_step_types();  // mask, encrypt and decrypt
StepType embed_step_type();

Value<std::string> secret();

// `value`, which may not be empty.
template <typename T>
Value<T> filled(Value<T> value) {
  return values::checked(std::move(value), [](const T& read, const Node& node, const Scope& scope) {
    if (read.empty() && node.items.empty()) throw mistake(shown(scope.key) + " is empty");
  });
}

}  // namespace penstock
