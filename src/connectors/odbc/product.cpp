#include "connectors/odbc/product.h"

#include <algorithm>

#include "core/error.h"

namespace penstock::odbc {

const Product& product_of(const std::string& system) {
  for (const Product* product : {&kOracle, &kSqlServer, &kDb2, &kDb2ForI, &kPostgresql, &kMariadb}) {
    if (product->system == system) return *product;
  }
  throw Error(ErrorKind::invalid, system + " cannot be reached through ODBC").hint("leave out the option `driver`");
}

std::string fill(std::string_view pattern, Values values) {
  std::string text;
  for (size_t open = pattern.find('{'); open != std::string_view::npos; open = pattern.find('{')) {
    const size_t close = pattern.find('}', open);
    const auto* value =
        std::ranges::find(values, pattern.substr(open + 1, close - open - 1), &Values::value_type::first);
    if (value == values.end()) throw std::logic_error("no value for a name in " + std::string(pattern));
    text.append(pattern.substr(0, open)).append(value->second);
    pattern.remove_prefix(close + 1);
  }
  return text.append(pattern);
}

}  // namespace penstock::odbc
