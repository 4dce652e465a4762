#pragma once

#include "sql/table_rules.h"

// The types of the products in table_rules.cpp.
namespace penstock {

inline constexpr IntegerType kMysqlIntegers[] = {{"tinyint unsigned", 8, true},
                                                 {"smallint unsigned", 16, true},
                                                 {"mediumint unsigned", 24, true},
                                                 {"int unsigned", 32, true},
                                                 {"bigint unsigned", 64, true},
                                                 {"tinyint", 8},
                                                 {"smallint", 16},
                                                 {"mediumint", 24},
                                                 {"int", 32},
                                                 {"bigint", 64}};
inline constexpr TypeTable kMysqlTypes = {
    .family = "mysql",
    .boolean = "tinyint(1)",
    .integers = kMysqlIntegers,
    .float32 = "float",
    .float64 = "double",
    .decimal = "decimal({},{})",
    .max_precision = 65,
    .max_scale = 30,
    .text = {.varying = "varchar({})", .longest = 16'000, .fixed = "char({})", .unlimited = "longtext"},
    .binary = {.varying = "varbinary({})", .longest = 16'000, .fixed = "binary({})", .unlimited = "longblob"},
    .json = "json",
    .uuid = "char(36)",
    .date = "date",
    .time = "time{}",
    .duration = "time{}",
    .interval = "varchar(100)",
    .timestamp = "datetime{}",
    .instant = "datetime{}"};  // TIMESTAMP ends in 2038
inline constexpr TypeTable kMariadbTypes = like(kMysqlTypes, [](TypeTable& types) { types.max_scale = 38; });

inline constexpr IntegerType kPostgresIntegers[] = {{"smallint", 16}, {"integer", 32}, {"bigint", 64}};
inline constexpr TypeTable kPostgresTypes = {
    .family = "postgresql",
    .boolean = "boolean",
    .integers = kPostgresIntegers,
    .float32 = "real",
    .float64 = "double precision",
    .decimal = "numeric({},{})",
    .max_precision = 1000,
    .max_scale = 1000,
    .any_number = "numeric",
    .text = {.varying = "varchar({})", .longest = 10'485'760, .unlimited = "text"},  // CHAR(n) would pad
    .binary = {.unlimited = "bytea"},
    .json = "jsonb",
    .json_verbatim = "json",
    .uuid = "uuid",
    .vectors = {.floats = "real[]",
                .sized_floats = "real[]",
                .optional_float32 = "vector",
                .optional_float16 = "halfvec",
                .optional_dimensions = 16'000},
    .date = "date",
    .time = "time{}",
    .duration = "interval",
    .interval = "interval",
    .timestamp = "timestamp{}",
    .instant = "timestamptz{}",
    .implied_digits = 6};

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

inline constexpr IntegerType kAdbIntegers[] = {{"tinyint", 8}, {"smallint", 16}, {"int", 32}, {"bigint", 64}};
inline constexpr TypeTable kAdbMysqlTypes = {
    .boolean = "tinyint",
    .integers = kAdbIntegers,
    .float32 = "float",
    .float64 = "double",
    .decimal = "decimal({},{})",
    .max_precision = 38,
    .max_scale = 30,
    .text = {.unlimited = "varchar", .unlimited_bytes = 16 * kMebibyte},  // it would not enforce a length
    .json = "json",
    .date = "date",
    .timestamp = "datetime",
    .instant = "datetime",
    .most_timestamp_digits = 0};

}  // namespace penstock
