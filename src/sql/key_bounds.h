#pragma once

#include <functional>
#include <vector>

#include "core/connector.h"
#include "sql/session.h"

// Ways to find where to cut a table. Every bound is a value that the server gave, in an order that the server chose,
// so collations and exotic types need no knowledge here.
namespace penstock {

using Bounds = std::vector<Names>;  // ascending; each has values for the first columns of the key

// Picks `count` - 1 evenly spaced bounds from rows that are in key order.
Bounds bounds_from_sample(const TextRows& sample, size_t count);

// How many rows meet each of some conditions, roughly. Empty for a server that takes only the simplest queries.
using RowEstimator = std::function<std::vector<int64_t>(const Names& conditions)>;

struct Bisection {
  Bounds bounds;
  bool even = false;  // no range is much larger than its share
};

// Halves the fullest range until there are `count`, with only MIN and MAX. On an index this reads a few pages,
// however large the table and however sparse or skewed the key. A value with too many rows is cut by the next column.
Bisection bisect(SqlSession& session, const Table& table, const Names& key, size_t count, const RowEstimator& estimate);

// Whether some row would fall in two ranges, because a bound changed on its way here and back.
bool ranges_overlap(SqlSession& session, const Table& table, const Names& key, const Bounds& bounds);

// Half-open ranges, open at both ends, and one for NULL if the key allows it.
std::vector<Split> splits_between(const Table& table, const Names& key, const Bounds& bounds);

// The leading columns of `key` that ranges can be made of.
Names usable_prefix(const Table& table, const Names& key, const std::function<bool(const Field&)>& is_ordered);

}  // namespace penstock
