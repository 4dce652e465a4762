#pragma once

#include "connectors/postgres/systems.h"
#include "sql/table_rules.h"

namespace penstock::gauss::systems {

inline constexpr IntegerType kGaussIntegers[] = {
    {"SMALLINT", 16}, {"INTEGER", 32}, {"BIGINT", 64}};  // TINYINT has no sign
inline constexpr TypeTable kGaussRowTypes = {
    .boolean = "BOOLEAN",
    .integers = kGaussIntegers,
    .float32 = "REAL",
    .float64 = "DOUBLE PRECISION",
    .decimal = "NUMERIC({},{})",
    .max_precision = 1000,
    .max_scale = 1000,
    .any_number = "NUMERIC",
    .text = {.varying = "VARCHAR({})", .longest = 10'485'760, .unlimited = "TEXT"},
    .binary = {.unlimited = "BYTEA"},
    .counts_bytes = true,
    .json = "JSON",
    .json_verbatim = "JSON",
    .uuid = "UUID",
    .date = "DATE",
    .time = "TIME{}",
    .duration = "INTERVAL",
    .interval = "INTERVAL",
    .timestamp = "TIMESTAMP{}",
    .instant = "TIMESTAMP{} WITH TIME ZONE"};
inline constexpr TypeTable kDwsColumnTypes = like(kGaussRowTypes, [](TypeTable& types) {
  types.boolean = types.uuid = {};
  types.binary = {};
});
inline constexpr TypeTable kOpengaussColumnTypes =
    like(kGaussRowTypes, [](TypeTable& types) { types.json = types.json_verbatim = types.uuid = {}; });

inline constexpr TableRules kOpengauss = {.grammar = TableRules::Grammar::postgres,
                                          .types = &kGaussRowTypes,
                                          .column_store_types = &kOpengaussColumnTypes,
                                          .longest_name = 63,
                                          .names_count_bytes = true,
                                          .never_keys = "json"};

inline constexpr TableRules kGaussdb = like(kOpengauss, [](TableRules& rules) {
  rules.column_store_types = &kDwsColumnTypes;
  rules.spreading = {.by_hash = "DISTRIBUTE BY HASH",
                     .evenly = "DISTRIBUTE BY ROUNDROBIN",
                     .copied = "DISTRIBUTE BY REPLICATION",
                     .never_hashed = "real double float float4 float8 boolean bool bytea uuid json jsonb"};
});

inline constexpr TableRules kPolardbOracle = like(
    postgres::systems::kPostgres, [](TableRules& rules) { rules.builds_key_later = rules.names_not_null = false; });

inline constexpr TableRules kAdbPg = like(kPolardbOracle, [](TableRules& rules) {
  rules.spreading = {.by_hash = "DISTRIBUTED BY",
                     .evenly = "DISTRIBUTED RANDOMLY",
                     .copied = "DISTRIBUTED REPLICATED",
                     .never_hashed = "json jsonb money tsvector tsquery"};
});

inline constexpr Dialect kAll[] = {{.system = "gaussdb",
                                    .title = "GaussDB(DWS)",
                                    .protocol = Protocol::gauss,
                                    .default_port = 8000,
                                    .rules = &kGaussdb,
                                    .own_login = true,
                                    .page = "gaussdb.md",
                                    .tested_against = "Stand-in: PostgreSQL behind a proxy with their login"},
                                   {.system = "opengauss",
                                    .title = "openGauss",
                                    .protocol = Protocol::gauss,
                                    .default_port = 5432,
                                    .rules = &kOpengauss,
                                    .own_login = true,
                                    .page = "gaussdb.md",
                                    .tested_against = "Stand-in: PostgreSQL behind a proxy with their login"},
                                   {.system = "polardb-oracle",
                                    .title = "PolarDB for Oracle",
                                    .protocol = Protocol::gauss,
                                    .default_port = 1521,
                                    .rules = &kPolardbOracle,
                                    .page = "polardb-analyticdb.md",
                                    .tested_against = "Stand-in: PostgreSQL behind a checking proxy"},
                                   {.system = "adb-pg",
                                    .title = "AnalyticDB for PostgreSQL",
                                    .protocol = Protocol::gauss,
                                    .default_port = 5432,
                                    .rules = &kAdbPg,
                                    .page = "polardb-analyticdb.md",
                                    .tested_against = "Stand-in: PostgreSQL behind a checking proxy"}};

}  // namespace penstock::gauss::systems
