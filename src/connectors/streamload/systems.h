#pragma once

#include "sql/table_rules.h"

namespace penstock::streamload::systems {

inline constexpr int64_t kMebibyte = 1 << 20;
inline constexpr IntegerType kOlapIntegers[] = {
    {"TINYINT", 8}, {"SMALLINT", 16}, {"INT", 32}, {"BIGINT", 64}, {"LARGEINT", 128}};
inline constexpr TypeTable kStarrocksTypes = {.boolean = "BOOLEAN",
                                              .integers = kOlapIntegers,
                                              .float32 = "FLOAT",
                                              .float64 = "DOUBLE",
                                              .decimal = "DECIMAL({},{})",
                                              .max_precision = 38,
                                              .max_scale = 38,
                                              .text = {.varying = "VARCHAR({})",
                                                       .longest = kMebibyte,
                                                       .unlimited = "VARCHAR(1048576)",
                                                       .unlimited_bytes = kMebibyte},
                                              .binary = {.varying = "VARBINARY({})",
                                                         .longest = kMebibyte,
                                                         .unlimited = "VARBINARY(1048576)",
                                                         .unlimited_bytes = kMebibyte},
                                              .counts_bytes = true,
                                              .json = "JSON",
                                              .date = "DATE",
                                              .timestamp = "DATETIME",
                                              .instant = "DATETIME"};
inline constexpr TypeTable kDorisTypes = like(kStarrocksTypes, [](TypeTable& types) {
  types.text = {.varying = "VARCHAR({})", .longest = 65'533, .unlimited = "STRING", .unlimited_bytes = kMebibyte};
  types.binary = {};
  types.timestamp = types.instant = "DATETIME{}";
});

inline constexpr TableRules kStarrocks = {
    .grammar = TableRules::Grammar::olap,
    .types = &kStarrocksTypes,
    .longest_name = 1024,
    .names_ignore_case = true,
    .reserved_prefixes = "__op __row",
    .sort_clause = "DUPLICATE KEY",
    .never_keys = "float double json varbinary binary array map struct bitmap hll",
    .never_unique_keys = "decimal char",
    .longest_key_text = 65'533,
    .key_bytes = 128,
    .spreading = {.by_hash = "DISTRIBUTED BY HASH",
                  .evenly = "DISTRIBUTED BY RANDOM",
                  .has_buckets = true,
                  .has_replicas = true,
                  .usual_medium = "HDD"}};

inline constexpr TableRules kDoris = {
    .grammar = TableRules::Grammar::olap,
    .types = &kDorisTypes,
    .longest_name = 256,
    .names_ignore_case = true,
    .wants_plain_names = true,
    .reserved_prefixes = "__doris_",
    .unique_clause = "UNIQUE KEY",
    .sort_clause = "DUPLICATE KEY",
    .never_keys = "float double string text json jsonb variant array map struct bitmap hll",
    .longest_key_text = 65'533,
    .unique_property = "enable_unique_key_merge_on_write",
    .spreading = {.by_hash = "DISTRIBUTED BY HASH",
                  .evenly = "DISTRIBUTED BY RANDOM",
                  .has_buckets = true,
                  .automatic_buckets = "AUTO",
                  .has_replicas = true}};

inline constexpr TableRules kSelectdb = like(kDoris, [](TableRules& rules) {
  rules.spreading.has_replicas = false;  // its storage is shared
});

inline constexpr Dialect kAll[] = {{.system = "starrocks",
                                    .title = "StarRocks",
                                    .protocol = Protocol::streamload,
                                    .default_port = 9030,
                                    .rules = &kStarrocks,
                                    .splits_on_request = true,
                                    .page = "starrocks-doris.md",
                                    .tested_against = "Stand-in; DDL in a parser"},
                                   {.system = "doris",
                                    .title = "Doris",
                                    .protocol = Protocol::streamload,
                                    .default_port = 9030,
                                    .rules = &kDoris,
                                    .splits_on_request = true,
                                    .page = "starrocks-doris.md",
                                    .tested_against = "Stand-in; DDL in a parser"},
                                   {.system = "selectdb",
                                    .title = "SelectDB",
                                    .protocol = Protocol::streamload,
                                    .default_port = 9030,
                                    .rules = &kSelectdb,
                                    .splits_on_request = true,
                                    .page = "starrocks-doris.md",
                                    .tested_against = "Stand-in, as Doris"}};

}  // namespace penstock::streamload::systems
