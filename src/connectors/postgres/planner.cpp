#include "connectors/postgres/planner.h"

#include <fmt/format.h>
#include <algorithm>

#include "connectors/postgres/catalog.h"
#include "connectors/postgres/types.h"
#include "core/strings.h"
#include "sql/key_bounds.h"
#include "sql/select.h"

namespace penstock::postgres {
namespace {

constexpr int kFirstWithPageScans = 140000;

bool is_ordered(const Field& field) { return wire_of(field) != Wire::other && field.type.kind != Kind::json; }

// Every split would repeat the same index lookups.
bool filter_uses_index(Connection& connection, const Scan& scan) {
  if (scan.filter.empty()) return false;
  const TextRows plan = connection.query("EXPLAIN " + select_sql(connection.syntax(), scan, {"1"}, Split{}));
  const bool scans_all = std::ranges::any_of(plan, [](const TextRow& line) { return line[0]->contains("Seq Scan"); });
  const size_t rows = plan.at(0)[0]->rfind(" rows=");
  return !scans_all && rows != std::string::npos && to_integer(plan[0][0]->substr(rows + 6)) < scan.table.rows / 4;
}

// Without those of large values, which are kept apart. Of a partitioned table, those of its largest partition.
size_t count_pages(Connection& connection, const Table& table) {
  return static_cast<size_t>(to_integer(
      connection.value(fmt::format("SELECT greatest(pg_relation_size({0}), (SELECT max(pg_relation_size(relid)) FROM "
                                   "pg_partition_tree({0}))) / current_setting('block_size')::int",
                                   regclass(connection.syntax(), table.name)))));
}

// In a partitioned table a split takes those pages of every partition.
std::vector<Split> page_splits(size_t pages, size_t count) {
  count = std::min(count, pages);
  if (count < 2) return {Split{}};
  const auto bound = [&](size_t part) {
    return part == 0 || part == count ? Names{} : Names{std::to_string(pages * part / count)};
  };
  std::vector<Split> splits;
  for (size_t part = 0; part < count; ++part)
    splits.push_back({.by = Split::By::pages, .lower = bound(part), .upper = bound(part + 1)});
  return splits;
}

// A few rows from each of some random pages.
TextRows sample(Connection& connection, const Table& table, const Names& key, size_t count, bool has_few_pages) {
  constexpr double kPageBytes = 8192;
  const auto wanted = static_cast<double>(128 * count);
  const double pages = has_few_pages ? 1 : std::min(1.0, wanted * kPageBytes / static_cast<double>(table.bytes + 1));
  const double rows = has_few_pages ? 1 : 4 * wanted / (pages * static_cast<double>(table.rows) + 1);
  const Syntax& syntax = connection.syntax();
  return connection.query(fmt::format(
      "SELECT {0} FROM (SELECT {0} FROM {1} {2} WHERE random() < {3} AND {4} IS NOT NULL LIMIT {5}) AS s ORDER BY {0}",
      syntax.names(key), syntax.name(table.name),
      table.is_view ? "" : fmt::format("TABLESAMPLE SYSTEM ({})", 100 * pages), rows, syntax.name(key.front()),
      4096 * count));
}

}  // namespace

std::vector<Split> plan_splits(Connection& connection, const Scan& scan, const SplitRequest& request,
                               const Notify& notice) {
  const Table& table = scan.table;
  Names key = usable_prefix(table, request.key, is_ordered);
  const size_t pages = table.is_view ? 0 : count_pages(connection, table);
  // Then its size is in large values, which only ranges of a key can share out.
  const bool has_few_pages = !table.is_view && pages < 4 * request.count;
  if (key.empty()) {
    if (!request.key.empty())
      notice(fmt::format("{} cannot be cut into ranges of {}, so that split key is not used", table.name.display(),
                         join(request.key)));
    if (table.is_view || filter_uses_index(connection, scan)) return {Split{}};
    key = usable_prefix(table, table.key, is_ordered);
    if (!request.stable && connection.version() >= kFirstWithPageScans && (key.empty() || !has_few_pages))
      return page_splits(pages, request.count);
    if (key.empty()) return {Split{}};
  }
  const size_t count = std::ranges::contains(table.indexed, key.front())
                           ? request.count
                           : std::min(request.count, std::max<size_t>(request.readers, 2));
  return splits_between(table, key, bounds_from_sample(sample(connection, table, key, count, has_few_pages), count));
}

}  // namespace penstock::postgres
