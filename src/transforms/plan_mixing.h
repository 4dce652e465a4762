#pragma once

#include "core/mixing.h"
#include "transforms/syntax_tree.h"

namespace penstock::transforms {

// `tables` names the inputs of the bound query, in order.
Mixing mixing_in(const Tree& plan, const Names& tables);

}  // namespace penstock::transforms
