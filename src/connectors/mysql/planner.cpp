#include "connectors/mysql/planner.h"

#include <fmt/format.h>
#include <algorithm>

#include "connectors/mysql/types.h"
#include "core/strings.h"
#include "sql/key_bounds.h"
#include "sql/select.h"

namespace penstock::mysql {
namespace {

class Planner {
 public:
  Planner(Connection& connection, const Scan& scan) : connection_(connection), scan_(scan), table_(scan.table) {}

  // Whether comparing the column with a literal always agrees with the order of its index.
  [[nodiscard]] bool is_ordered(const Field& field, bool stable) const {
    // The text of an instant depends on the session's zone.
    if (field.type.kind == Kind::instant) return !stable && connection_.server().zone_offset;
    if (field.type.kind == Kind::binary) return field.native.name.contains("binary");
    return field.type.kind != Kind::json && field.type.labels.empty() && !field.limits.year && !is_bit(field);
  }

  [[nodiscard]] Names usable(const Names& key, bool stable) const {
    return usable_prefix(table_, key, [&](const Field& field) { return is_ordered(field, stable); });
  }

  [[nodiscard]] Names automatic_key(bool stable) const {
    Names key = usable(table_.key, stable);
    for (size_t i = 0; key.empty() && !stable && i < table_.indexed.size(); ++i)
      key = usable({table_.indexed[i]}, false);
    return key;
  }

  // A filter that an index answers leaves less to share out.
  size_t worthwhile(size_t count) {
    if (scan_.filter.empty() || connection_.server().plain_sql || table_.rows == 0) return count;
    const double share =
        static_cast<double>(estimate({parenthesise(scan_.filter)}).front()) / static_cast<double>(table_.rows);
    return share > 0.25 ? count : static_cast<size_t>(share * static_cast<double>(count));
  }

  std::vector<Split> split(Names key, const SplitRequest& request) {
    const bool plain = connection_.server().plain_sql;
    const bool indexed = std::ranges::contains(table_.indexed, key.front());
    const size_t count = indexed ? request.count : std::min(request.count, std::max<size_t>(request.readers, 2));
    if (plain) key.resize(1);
    Bisection found;
    if (plain || (indexed && !is_sooner_sampled(key, count))) {
      const RowEstimator by_index = [this](const Names& conditions) { return estimate(conditions); };
      found = bisect(connection_, table_, leading_index(key), count, plain ? RowEstimator() : by_index);
    }
    if (!found.even && !plain) found.bounds = bounds_from_sample(sample(key, count), count);
    if (ranges_overlap(connection_, table_, key, found.bounds)) found.bounds.clear();
    return splits_between(table_, key, found.bounds);
  }

 private:
  // Halving takes two round trips for each split, in which time a distant server can scan a middling table.
  [[nodiscard]] bool is_sooner_sampled(const Names& key, size_t count) const {
    using namespace std::chrono_literals;
    const auto round_trip = connection_.server().round_trip;
    const Field& first = table_.fields[require_field(table_.fields, key.front(), "the table")];
    return first.type.kind != Kind::integer && round_trip > 10ms &&
           table_.rows * 200ns + table_.bytes * 1ns < 2 * static_cast<int64_t>(count) * round_trip;
  }

  // The columns of the key that one index is known to hold in that order.
  [[nodiscard]] Names leading_index(const Names& key) const {
    return {key.begin(), std::max(key.begin() + 1, std::ranges::mismatch(key, table_.key).in1)};
  }

  std::vector<int64_t> estimate(const Names& conditions) {
    const std::string selects = join_each(conditions, " UNION ALL ", [this](const std::string& condition) {
      return fmt::format("SELECT 1 FROM {} WHERE {}", connection_.syntax().name(table_.name), condition);
    });
    const size_t from_end = connection_.server().mariadb ? 2 : 3;
    std::vector<int64_t> rows;
    for (const TextRow& line : connection_.query("EXPLAIN FORMAT=TRADITIONAL " + selects))
      rows.push_back(to_integer(line[line.size() - from_end].value_or("")));
    rows.resize(conditions.size());
    return rows;
  }

  TextRows sample(const Names& key, size_t count) {
    const Syntax& syntax = connection_.syntax();
    const size_t wanted = 64 * count;
    return connection_.query(fmt::format(
        "SELECT {0} FROM (SELECT {0} FROM {1} WHERE RAND() < {2} AND {3} IS NOT NULL LIMIT {4}) AS s ORDER BY {0}",
        syntax.names(key), syntax.name(table_.name), static_cast<double>(wanted) / static_cast<double>(table_.rows + 1),
        syntax.name(key.front()), 16 * wanted));
  }

  Connection& connection_;
  const Scan& scan_;
  const Table& table_;
};

}  // namespace

std::vector<Split> plan_splits(Connection& connection, const Scan& scan, SplitRequest request, const Notify& notice) {
  Planner planner(connection, scan);
  Names key = planner.usable(request.key, request.stable);
  if (key.empty()) {
    if (!request.key.empty())
      notice(fmt::format("{} cannot be cut into ranges of {}, so that split key is not used", scan.table.name.display(),
                         join(request.key)));
    key = planner.automatic_key(request.stable);
    request.count = planner.worthwhile(request.count);
  }
  if (key.empty() || request.count < 2) return {Split{}};
  try {
    return planner.split(key, request);
  } catch (const Error& error) {
    if (!is_refusal(error)) throw;
    notice(fmt::format("{} is read in one piece, as the server would not help to split it: {}",
                       scan.table.name.display(), error.what()));
    return {Split{}};
  }
}

}  // namespace penstock::mysql
