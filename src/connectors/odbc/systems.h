#pragma once

#include "sql/spelling.h"
#include "sql/table_rules.h"

namespace penstock::odbc::systems {

inline constexpr IntegerType kOracleIntegers[] = {
    {"NUMBER(3)", 9}, {"NUMBER(5)", 17}, {"NUMBER(10)", 33}, {"NUMBER(19)", 64}};
inline constexpr TypeTable kOracleTypes = {
    .integers = kOracleIntegers,
    .float32 = "BINARY_FLOAT",
    .float64 = "BINARY_DOUBLE",
    .decimal = "NUMBER({},{})",
    .max_precision = 38,
    .max_scale = 38,
    .text = {.varying = "VARCHAR2({} CHAR)", .longest = 1000, .unlimited = "CLOB"},  // it ends at 4,000 bytes
    .binary = {.varying = "RAW({})", .longest = 2000, .unlimited = "BLOB"},
    .units_per_character = 1,
    .date = "DATE",
    .timestamp = "TIMESTAMP{}",
    .instant = "TIMESTAMP{} WITH TIME ZONE"};

inline constexpr IntegerType kSqlServerIntegers[] = {
    {"TINYINT", 8, true}, {"SMALLINT", 16}, {"INT", 32}, {"BIGINT", 64}};
inline constexpr TypeTable kSqlServerTypes = {
    .boolean = "BIT",
    .integers = kSqlServerIntegers,
    .float32 = "REAL",
    .float64 = "FLOAT",
    .decimal = "DECIMAL({},{})",
    .max_precision = 38,
    .max_scale = 38,
    .text = {.varying = "NVARCHAR({})", .longest = 4000, .unlimited = "NVARCHAR(MAX)"},
    .binary = {.varying = "VARBINARY({})", .longest = 8000, .unlimited = "VARBINARY(MAX)"},
    .units_per_character = 2,
    .uuid = "UNIQUEIDENTIFIER",
    .date = "DATE",
    .time = "TIME{}",
    .timestamp = "DATETIME2{}",
    .instant = "DATETIMEOFFSET{}"};

inline constexpr IntegerType kDb2Integers[] = {{"SMALLINT", 16}, {"INTEGER", 32}, {"BIGINT", 64}};
// 1G is the most that is logged.
inline constexpr TypeTable kDb2Types = {
    .integers = kDb2Integers,
    .float32 = "REAL",
    .float64 = "DOUBLE",
    .decimal = "DECIMAL({},{})",
    .max_precision = 31,
    .max_scale = 31,
    .text = {.varying = "VARCHAR({})", .longest = 32'672, .unlimited = "CLOB(1G)"},
    .binary = {.varying = "VARBINARY({})", .longest = 32'672, .unlimited = "BLOB(1G)"},
    .counts_bytes = true,
    .date = "DATE",
    .time = "TIME",
    .timestamp = "TIMESTAMP{}",
    .instant = "TIMESTAMP{}",
    .most_time_digits = 0};
// A whole row must fit 32,766 bytes, and the large objects of a row 3.5 GB. Text is EBCDIC unless it says otherwise.
inline constexpr TypeTable kDb2ForITypes = like(kDb2Types, [](TypeTable& types) {
  types.max_precision = types.max_scale = 63;
  types.text = {.varying = "VARCHAR({}) CCSID 1208",
                .longest = 2048,
                .unlimited = "CLOB(64M) CCSID 1208",
                .unlimited_bytes = 64 << 20};
  types.binary = {.varying = "VARBINARY({})", .longest = 2048, .unlimited = "BLOB(64M)", .unlimited_bytes = 64 << 20};
});

inline constexpr TableRules kDb2 = {.grammar = TableRules::Grammar::postgres,
                                    .types = &kDb2Types,
                                    .longest_name = 128,
                                    .names_count_bytes = true,
                                    .folds_to_upper = true,
                                    .never_keys = "clob blob",
                                    .longest_key_text = 1000,
                                    .longest_comment = 254,
                                    .has_properties = false};

inline constexpr TableRules kOracle = like(kDb2, [](TableRules& rules) {
  rules.types = &kOracleTypes;
  rules.add_column = "ADD";
  rules.longest_comment = 4000;
});

inline constexpr TableRules kSqlServer = {.grammar = TableRules::Grammar::postgres,
                                          .types = &kSqlServerTypes,
                                          .exact_collations = "Latin1_General_100_BIN2",
                                          .longest_name = 128,
                                          .names_ignore_case = true,
                                          .tables_ignore_case = true,
                                          .never_keys = "NVARCHAR(MAX) VARBINARY(MAX)",
                                          .longest_key_text = 450,
                                          .add_column = "ADD",
                                          .longest_comment = 0,
                                          .has_properties = false};

inline constexpr TableRules kDb2ForI = like(kDb2, [](TableRules& rules) {
  rules.types = &kDb2ForITypes;
  rules.longest_comment = 2000;
});

inline constexpr Spelling kOracleSpelling = {.binary = "HEXTORAW('{}')",
                                             .date = "DATE {}",
                                             .timestamp = "TIMESTAMP {}",
                                             .instant = "FROM_TZ(TIMESTAMP {}, '+00:00')",
                                             .has_q_quotes = true};
inline constexpr Spelling kSqlServerSpelling = {.text_prefix = "N",
                                                .binary = "0x{}",
                                                .timestamp = "CAST({} AS DATETIME2)",
                                                .instant = "CAST({} AS DATETIMEOFFSET)",
                                                .first_row = "SELECT TOP 1 1 {}",
                                                .has_brackets = true};
inline constexpr Spelling kDb2Spelling = {.binary = "BX'{}'"};

inline constexpr Dialect kAll[] = {{.system = "oracle",
                                    .title = "Oracle",
                                    .protocol = Protocol::odbc,
                                    .default_port = 1521,
                                    .rules = &kOracle,
                                    .splits_on_request = true,
                                    .spelling = &kOracleSpelling,
                                    .url_names = "driver sid",
                                    .page = "odbc.md",
                                    .tested_against = "Stand-in driver over PostgreSQL; SQL on H2 and in a parser"},
                                   {.system = "sqlserver",
                                    .title = "SQL Server",
                                    .protocol = Protocol::odbc,
                                    .default_port = 1433,
                                    .rules = &kSqlServer,
                                    .splits_on_request = true,
                                    .spelling = &kSqlServerSpelling,
                                    .url_names = "driver",
                                    .page = "odbc.md",
                                    .tested_against = "Stand-in driver over PostgreSQL; SQL on H2 and in a parser"},
                                   {.system = "db2",
                                    .title = "Db2",
                                    .protocol = Protocol::odbc,
                                    .default_port = 50000,
                                    .rules = &kDb2,
                                    .splits_on_request = true,
                                    .spelling = &kDb2Spelling,
                                    .url_names = "driver",
                                    .page = "odbc.md",
                                    .tested_against = "Stand-in driver over PostgreSQL; SQL on H2 and in a parser"},
                                   {.system = "db2i",
                                    .title = "Db2 for i",
                                    .protocol = Protocol::odbc,
                                    .default_port = 8471,
                                    .rules = &kDb2ForI,
                                    .splits_on_request = true,
                                    .spelling = &kDb2Spelling,
                                    .url_names = "driver",
                                    .page = "odbc.md",
                                    .tested_against = "Stand-in driver over PostgreSQL; SQL on H2 and in a parser"}};

}  // namespace penstock::odbc::systems
