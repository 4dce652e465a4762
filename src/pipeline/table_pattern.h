#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/types.h"
#include "pipeline/parameters.h"

// The syntax of table expressions.
namespace penstock {

// A name in which `*` stands for any run of characters.
struct NamePattern {
  Names pieces = {""};  // what is before, between and after the stars

  [[nodiscard]] bool is_exact() const { return pieces.size() == 1; }
  [[nodiscard]] bool matches(std::string_view name) const;
  [[nodiscard]] std::string display() const;
};

struct TablePattern {
  std::optional<NamePattern> space;
  NamePattern table;
  bool excludes = false;  // written with a leading `!`
};

inline constexpr size_t kMaxTablePatterns = 100'000;

// One pattern for each item and each combination of its ranges, in the order written.
std::vector<TablePattern> parse_table_expression(std::string_view expression);
// An expression that names exactly one table.
TableName parse_table_name(std::string_view text);

// The expression that matches just this name.
std::string spell_name(std::string_view name);

// Fills in parameters. A value that is the whole expression is one; any other is only part of a name.
std::string bind_table_expression(std::string_view expression, const Resolver& resolve);

}  // namespace penstock
