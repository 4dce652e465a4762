#pragma once

#include "sql/table_rules.h"

namespace penstock::duckdb::systems {

inline constexpr IntegerType kDuckdbIntegers[] = {
    {"UTINYINT", 8, true}, {"USMALLINT", 16, true}, {"UINTEGER", 32, true}, {"UBIGINT", 64, true},
    {"TINYINT", 8},        {"SMALLINT", 16},        {"INTEGER", 32},        {"BIGINT", 64}};
inline constexpr TypeTable kDuckdbTypes = {
    .family = "duckdb",
    .boolean = "BOOLEAN",
    .integers = kDuckdbIntegers,
    .float32 = "FLOAT",
    .float64 = "DOUBLE",
    .decimal = "DECIMAL({},{})",
    .max_precision = 38,
    .max_scale = 38,
    .text = {.unlimited = "VARCHAR"},
    .binary = {.unlimited = "BLOB"},
    .json = "JSON",
    .json_verbatim = "JSON",
    .uuid = "UUID",
    .vectors = {.floats = "FLOAT[]", .sized_floats = "FLOAT[{}]", .bytes = "TINYINT[]"},
    .date = "DATE",
    .time = "TIME",
    .duration = "INTERVAL",
    .interval = "INTERVAL",
    .timestamp = "TIMESTAMP",
    .instant = "TIMESTAMP WITH TIME ZONE"};

inline constexpr TableRules kDuckdb = {.grammar = TableRules::Grammar::postgres,
                                       .types = &kDuckdbTypes,
                                       .names_ignore_case = true,
                                       .never_keys = "interval",
                                       .builds_key_later = true,
                                       .creates_space = true,
                                       .has_properties = false};

inline constexpr Dialect kAll[] = {{.system = "duckdb",
                                    .title = "DuckDB",
                                    .protocol = Protocol::duckdb,
                                    .rules = &kDuckdb,
                                    .page = "duckdb.md",
                                    .tested_against = "**The real library**: DuckDB 1.5"}};

}  // namespace penstock::duckdb::systems
