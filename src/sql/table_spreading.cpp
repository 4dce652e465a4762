// Where the rows of a new table go in a cluster: by which columns, in how many buckets and in how many copies.
#include <fmt/format.h>
#include <algorithm>
#include <cmath>

#include "core/strings.h"
#include "sql/table_design.h"

namespace penstock {
namespace {

constexpr size_t kUsualBackends = 3;
constexpr size_t kMostReplicas = 3;
constexpr double kMebibyte = 1 << 20, kGibibyte = 1 << 30;
constexpr double kSmallTable = 100 * kMebibyte;
constexpr double kBucketBytes = 5 * kGibibyte;  // before compression; within what both StarRocks and Doris advise
constexpr size_t kManyBuckets = 128, kMostBuckets = 1024;

// A guess from the types alone: strings are seldom full, and long ones seldom very long.
size_t guess_row_bytes(const TableDesign& table) {
  constexpr int64_t kLongString = 256;
  int64_t bytes = 0;
  for (const ColumnDesign& column : table.columns) {
    const ColumnType& type = column.type;
    if (layout_of(column.field.type.kind) != Layout::bytes) {
      bytes += layout_of(column.field.type.kind) == Layout::word ? 8 : 16;
    } else {
      bytes += type.bytes == 0 || type.strings == nullptr ? kLongString
                                                          : std::clamp<int64_t>(type.bytes / 8, 4, kLongString);
    }
  }
  return bytes;
}

std::string show_bytes(double bytes) {
  return bytes < kGibibyte ? fmt::format("{:.1f} MiB", bytes / kMebibyte)
                           : fmt::format("{:.1f} GiB", bytes / kGibibyte);
}

std::string counted(size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

void choose_buckets(TableDesign& table, const CreateOptions& options, size_t backends) {
  if (!options.lifetime_rows) {
    table.buckets = table.rules.spreading.automatic_buckets;
    table.reasoning.emplace_back("Buckets: left to the server, as lifetime_rows is not given.");
    return;
  }
  const size_t row_bytes = options.row_bytes.value_or(guess_row_bytes(table));
  const double bytes = static_cast<double>(*options.lifetime_rows) * static_cast<double>(row_bytes);
  const double wanted = std::ceil(std::ceil(bytes / kBucketBytes) / static_cast<double>(backends));
  const size_t most = std::max<size_t>(kMostBuckets / backends, 1);
  const size_t buckets = bytes < kSmallTable ? 1 : std::min(static_cast<size_t>(wanted), most) * backends;
  table.buckets = std::to_string(buckets);
  table.reasoning.push_back(fmt::format("Size: {} of {}{} bytes come to {}.", counted(*options.lifetime_rows, "row"),
                                        options.row_bytes ? "" : "an estimated ", row_bytes, show_bytes(bytes)));
  if (bytes < kSmallTable) {
    table.reasoning.emplace_back("Buckets: 1, as the table stays under 100 MiB.");
  } else {
    const char* rule = wanted > static_cast<double>(most) ? "the most that a partition takes, in"
                                                          : "one for each 5 GiB, rounded up to";
    table.reasoning.push_back(
        fmt::format("Buckets: {}, {} a multiple of {}.", buckets, rule, counted(backends, "backend")));
  }
  if (buckets > std::max(kManyBuckets, backends))
    table.notices.emplace_back("a table of this size is better partitioned: add PARTITION BY in `create.sql`");
}

void choose_replicas(TableDesign& table, const CreateOptions& options, size_t backends) {
  const size_t replicas = std::min(backends, kMostReplicas);
  table.properties.emplace_back("replication_num", std::to_string(replicas));
  table.reasoning.push_back(fmt::format("Replicas: {} on {}, {}.", replicas, counted(backends, "backend"),
                                        replicas == kMostReplicas ? "so that loads go on while one is down"
                                                                  : "as each needs one; loads stop while one is down"));
  std::string_view medium = table.rules.spreading.usual_medium;
  if (options.storage_medium) medium = options.storage_medium == StorageMedium::ssd ? "SSD" : "HDD";
  if (!medium.empty()) table.properties.emplace_back("storage_medium", medium);
}

}  // namespace

void spread_table(TableDesign& table, const Table& model, const CreateOptions& options, const ServerFacts& server) {
  const Spreading& rules = table.rules.spreading;
  if (rules.by_hash.empty()) return;
  // Only a key is known to spread evenly.
  const bool sorts = !table.rules.sort_clause.empty();
  const Names& key = table.is_unique ? model.key : model.indexed;
  if (table.is_unique || !sorts || table.key == key) {
    for (const std::string& name : key) {
      if (!is_listed(base_name(table.column(name).type.name), rules.never_hashed)) table.spread_by.push_back(name);
    }
  }
  if (rules.hashes_one_column && !table.spread_by.empty()) table.spread_by.resize(1);
  table.spreading = !table.spread_by.empty() ? rules.by_hash : (table.is_unique ? rules.copied : rules.evenly);
  if (!rules.copied.empty() && table.spreading == rules.copied)
    table.notices.emplace_back("every node gets a copy of the table, as no column of its key can be hashed");

  const size_t backends = options.backends.value_or(server.backends == 0 ? kUsualBackends : server.backends);
  if (rules.has_replicas) choose_replicas(table, options, backends);
  if (rules.has_buckets) choose_buckets(table, options, backends);
}

}  // namespace penstock
