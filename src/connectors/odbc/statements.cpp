#include "connectors/odbc/statements.h"

#include <fmt/format.h>
#include <algorithm>
#include <ranges>

#include "connectors/odbc/types.h"
#include "core/strings.h"

namespace penstock::odbc {
namespace {

// Until the statement is whole, a marker is its row and column between two of these, which no name can hold.
constexpr char kMark = '\0';

std::string around(std::string_view pattern, const std::string& inside) {
  return pattern.empty() ? inside : fill(pattern, {{"", inside}});
}

MarkedSql number_markers(std::string_view text) {
  MarkedSql marked;
  const std::vector<std::string_view> parts = split(text, kMark);
  for (size_t i = 0; i < parts.size(); ++i) {
    marked.sql += i % 2 == 0 ? parts[i] : "?";
    if (i % 2 == 0) continue;
    const std::vector<std::string_view> place = split(parts[i], ' ');
    marked.markers.push_back({static_cast<size_t>(to_integer(place[0])), static_cast<size_t>(to_integer(place[1]))});
  }
  return marked;
}

class Speller {
 public:
  Speller(const Product& product, const Syntax& syntax, const WritePlan& plan, size_t rows)
      : product_(product), writing_(product.writing), syntax_(syntax), plan_(plan), rows_(rows) {}

  [[nodiscard]] std::string removing() const {
    const auto one_row = [this](size_t row) {
      return same_key("{}", [&](size_t column) { return marker(row, column); });
    };
    return fmt::format("DELETE FROM {} WHERE {}", syntax_.name(plan_.table.name), each(rows_, " OR ", one_row));
  }

  [[nodiscard]] std::string storing() const {
    const size_t columns = plan_.fields.size();
    const std::string rows = each(rows_, ", ", [&](size_t row) {
      return "(" + each(columns, ", ", [&](size_t column) { return marker(row, column); }) + ")";
    });
    const std::string table = syntax_.name(plan_.table.name), names = syntax_.names(names_of(plan_.fields));
    if (!plan_.upsert) return fill(writing_.insert, {{"table", table}, {"columns", names}, {"rows", rows}});
    const auto value = [this](size_t column) { return incoming(column); };
    const std::string update = assignments();
    // A clause that needs something to set may set the key to what it is.
    const size_t first_key = require_field(plan_.fields, plan_.key.front(), "the row");
    return fill(writing_.upsert, {{"table", table},
                                  {"columns", names},
                                  {"rows", rows},
                                  {"key", syntax_.names(plan_.key)},
                                  {"first_key", name(first_key)},
                                  {"same", same_key(writing_.stored, value)},
                                  {"update", update.empty() ? assignment(first_key) : update},
                                  {"when_matched", update.empty() ? "" : " WHEN MATCHED THEN UPDATE SET " + update},
                                  {"incoming", each(columns, ", ", value)}});
  }

 private:
  template <typename Spell>
  static std::string each(size_t count, std::string_view separator, Spell spell) {
    return join_each(std::views::iota(size_t{0}, count), separator, spell);
  }

  [[nodiscard]] std::string name(size_t column) const { return syntax_.name(plan_.fields[column].name); }

  [[nodiscard]] std::string marker(size_t row, size_t column) const {
    return around(rule_of(product_, plan_.fields[column]).marker, fmt::format("{0}{1} {2}{0}", kMark, row, column));
  }

  [[nodiscard]] std::string incoming(size_t column) const {
    return writing_.incoming.empty() ? marker(0, column) : around(writing_.incoming, name(column));
  }

  [[nodiscard]] std::string assignment(size_t column) const { return name(column) + " = " + incoming(column); }

  // Neither the key nor an identity that needs a setting can be changed.
  [[nodiscard]] std::string assignments() const {
    Names all;
    for (size_t column = 0; column < plan_.fields.size(); ++column) {
      const Field& field = plan_.fields[column];
      const bool is_fixed = is_identity(field) && !writing_.identity_on.empty();
      if (!std::ranges::contains(plan_.key, field.name) && !is_fixed) all.push_back(assignment(column));
    }
    return join(all);
  }

  // The plain comparison stays beside an exact one, as only it can use the index.
  template <typename Value>
  [[nodiscard]] std::string same_key(std::string_view stored, Value value_of) const {
    return join_each(plan_.key, " AND ", [&](const std::string& key) {
      const size_t column = require_field(plan_.fields, key, "the row");
      const Type& type = plan_.fields[column].type;
      const bool is_padded = type.padded && type.kind == Kind::text;
      const std::string kept = around(stored, name(column)), value = value_of(column);
      std::string same = kept + " = " + around(is_padded ? writing_.padded_marker : "", value);
      if (writing_.same_text.empty() || !std::ranges::contains(plan_.exact_keys, key)) return same;
      return same + " AND " +
             fill(writing_.same_text, {{"0", around(is_padded ? "RTRIM({})" : "", kept)}, {"1", value}});
    });
  }

  const Product& product_;
  const Writing& writing_;
  const Syntax& syntax_;
  const WritePlan& plan_;
  size_t rows_;
};

}  // namespace

MarkedSql statement_for(const Product& product, const Syntax& syntax, const WritePlan& plan, Action action,
                        size_t rows) {
  const Speller speller(product, syntax, plan, rows);
  return number_markers(action == Action::store ? speller.storing() : speller.removing());
}

}  // namespace penstock::odbc
