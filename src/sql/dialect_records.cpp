#include <algorithm>
#include <vector>

#include "all_systems.h"
#include "sql/dialect.h"

namespace penstock {

std::span<const Dialect> dialects() {
  static const std::vector<Dialect> all = [] {
    std::vector<Dialect> list;
    for (const auto& [connector, systems] : kSystemsByConnector) {
      for (const Dialect& dialect : systems) list.emplace_back(dialect).connector = connector;
    }
    return list;
  }();
  return all;
}

const Dialect* find_dialect(std::string_view system) {
  const std::span<const Dialect> all = dialects();
  const auto found = std::ranges::find(all, system, &Dialect::system);
  return found == all.end() ? nullptr : &*found;
}

}  // namespace penstock
