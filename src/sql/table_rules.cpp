#include "sql/table_rules.h"

#include <algorithm>

#include "core/error.h"
#include "core/strings.h"

namespace penstock {

const TableRules& table_rules(const Dialect& dialect) {
  if (dialect.rules != nullptr) return *dialect.rules;
  throw Error(ErrorKind::invalid, std::string(dialect.title) + " has no CREATE TABLE")
      .hint("set `create` on the output, and a run makes what is missing");
}

std::string usual_name(const TableRules& rules, const std::string& name) {
  const auto is_letter = [](char c) { return c >= 'a' && c <= 'z'; };
  const bool is_plain = !name.empty() && is_letter(name[0]) && std::ranges::all_of(name, [&](char c) {
    return is_letter(c) || c == '_' || (c >= '0' && c <= '9');
  });
  std::string usual = name;
  for (char& c : usual) c = rules.folds_to_upper && is_plain && is_letter(c) ? static_cast<char>(c - 'a' + 'A') : c;
  return usual;
}

}  // namespace penstock
