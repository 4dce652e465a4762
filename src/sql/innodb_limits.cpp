// InnoDB limits the bytes of a key, of a row, and of the part of a row that stays in its page.
#include <fmt/format.h>
#include <algorithm>

#include "core/strings.h"
#include "sql/table_design.h"

namespace penstock {
namespace {

constexpr int64_t kKeyBytes = 3072;
constexpr int64_t kRowBytes = 65'535;
constexpr int64_t kPageRowBytes = 8'000;   // InnoDB keeps short columns in half a page
constexpr int64_t kFixedColumnBytes = 32;  // no fixed-size column takes more

bool is_large(const ColumnDesign& column) {
  const std::string base = base_name(column.type.name);
  return base.ends_with("text") || base.ends_with("blob") || base == "json";
}

bool is_sized_string(const ColumnDesign& column) {
  return is_listed(base_name(column.type.name), "varchar varbinary char binary");
}

bool is_binary(const ColumnDesign& column) { return column.field.type.kind == Kind::binary; }

int64_t stored_bytes(const ColumnDesign& column) {
  if (is_large(column)) return 12;
  if (!is_sized_string(column)) return column.field.type.kind == Kind::integer ? 8 : kFixedColumnBytes;
  const std::string_view name = column.type.name;
  return to_integer(name.substr(name.find('(') + 1)) * (is_binary(column) ? 1 : 4) + 2;
}

// An index holds no TEXT or BLOB: strings that are too long share what the others leave.
void fit_key(TableDesign& table) {
  std::vector<ColumnDesign*> key;
  for (const std::string& name : table.key) key.push_back(&table.column(name));
  const auto needs = [](const ColumnDesign* column) {
    return is_large(*column) ? kKeyBytes + 3 : stored_bytes(*column);
  };
  std::ranges::stable_sort(key, {}, [&](const ColumnDesign* column) { return column->is_chosen ? 0 : needs(column); });
  int64_t left = kKeyBytes;
  for (size_t i = 0; i < key.size(); ++i) {
    ColumnDesign& column = *key[i];
    const int64_t share = left / static_cast<int64_t>(key.size() - i);
    const bool narrow_charset = !is_large(column) && !is_binary(column) && !column.collation.starts_with("utf8mb4");
    if (needs(&column) - 2 > share && !narrow_charset && !column.is_chosen) {
      column.type.name =
          is_binary(column) ? fmt::format("varbinary({})", share) : fmt::format("varchar({})", share / 4);
      if (column.collation.empty() && !is_binary(column)) column.collation = "utf8mb4_bin";  // JSON had none
      table.notices.push_back(fmt::format("{} is {}, as a key takes at most {} bytes, and a longer value is a bad row",
                                          column.field.name, column.type.name, kKeyBytes));
    }
    left -= column.is_chosen ? stored_bytes(column) : std::min(share, stored_bytes(column));
  }
}

// Turns the longest strings into TEXT or BLOB, which are stored outside the row, until the row fits.
void fit_row(TableDesign& table) {
  const auto in_page = [](const ColumnDesign& column) {
    return is_large(column) || stored_bytes(column) > 257 ? 22 : stored_bytes(column);
  };
  const auto shrink = [&](int64_t limit, auto size_of) {
    const auto add = [&](int64_t sum, const ColumnDesign& column) { return sum + size_of(column); };
    const auto movable = [&](const ColumnDesign& column) {
      const bool stays = column.is_chosen || std::ranges::contains(table.key, column.field.name);
      return is_sized_string(column) && !stays ? size_of(column) : 0;
    };
    while (std::ranges::fold_left(table.columns, int64_t{0}, add) > limit) {
      ColumnDesign& longest = *std::ranges::max_element(table.columns, {}, movable);
      if (movable(longest) <= 22) return;
      const char* size = stored_bytes(longest) > kRowBytes ? "medium" : "";
      longest.type.name = fmt::format("{}{}", size, is_binary(longest) ? "blob" : "text");
    }
  };
  shrink(kRowBytes - std::ssize(table.columns), stored_bytes);
  shrink(kPageRowBytes, in_page);
}

}  // namespace

void fit_innodb(TableDesign& table, bool came_from_innodb) {
  table.properties = {{"ENGINE", "InnoDB"}, {"DEFAULT CHARSET", "utf8mb4"}};
  fit_key(table);
  if (!came_from_innodb || !std::ranges::all_of(table.columns, &ColumnDesign::is_own)) fit_row(table);
}

}  // namespace penstock
