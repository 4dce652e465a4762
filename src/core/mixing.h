#pragma once

#include <array>
#include <set>
#include <vector>

#include "core/types.h"

namespace penstock {

// How a step brings rows together, and so what it would get wrong if it saw only the newest of them.
struct Mixing {
  using Inputs = std::set<size_t>;  // places in its `from`

  struct Group {
    Inputs inputs;
    Names by;  // rows with greater values of one of these decide their groups without the others
  };
  struct Match {
    std::array<Inputs, 2> sides;
    std::array<bool, 2> may_be_missing{};  // a row of the other side gives a result without a match, too
    std::vector<std::pair<std::string, std::string>> equal_fields;
  };
  std::vector<Group> groups;
  std::vector<Match> matches;
};

}  // namespace penstock
