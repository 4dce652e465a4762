// CREATE TABLE in Oracle, SQL Server and the two Db2s.
#include <array>

#include "sql/table_rules.h"

namespace penstock {
namespace {

using Grammar = TableRules::Grammar;

constexpr IntegerType kOracleIntegers[] = {{"NUMBER(3)", 9}, {"NUMBER(5)", 17}, {"NUMBER(10)", 33}, {"NUMBER(19)", 64}};
constexpr TypeTable kOracleTypes = {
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

constexpr IntegerType kSqlServerIntegers[] = {{"TINYINT", 8, true}, {"SMALLINT", 16}, {"INT", 32}, {"BIGINT", 64}};
constexpr TypeTable kSqlServerTypes = {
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

constexpr IntegerType kDb2Integers[] = {{"SMALLINT", 16}, {"INTEGER", 32}, {"BIGINT", 64}};
// 1G is the most that is logged.
constexpr TypeTable kDb2Types = {.integers = kDb2Integers,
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
constexpr TypeTable kDb2ForITypes = like(kDb2Types, [](TypeTable& types) {
  types.max_precision = types.max_scale = 63;
  types.text = {.varying = "VARCHAR({}) CCSID 1208",
                .longest = 2048,
                .unlimited = "CLOB(64M) CCSID 1208",
                .unlimited_bytes = 64 << 20};
  types.binary = {.varying = "VARBINARY({})", .longest = 2048, .unlimited = "BLOB(64M)", .unlimited_bytes = 64 << 20};
});

constexpr TableRules kDb2 = {.name = "db2",
                             .grammar = Grammar::postgres,
                             .types = &kDb2Types,
                             .longest_name = 128,
                             .names_count_bytes = true,
                             .folds_to_upper = true,
                             .never_keys = "clob blob",
                             .longest_key_text = 1000,
                             .longest_comment = 254,
                             .has_properties = false};

constexpr std::array kRules = {like(kDb2,
                                    [](TableRules& rules) {
                                      rules.name = "oracle";
                                      rules.types = &kOracleTypes;
                                      rules.add_column = "ADD";
                                      rules.longest_comment = 4000;
                                    }),
                               TableRules{.name = "sqlserver",
                                          .grammar = Grammar::postgres,
                                          .types = &kSqlServerTypes,
                                          .exact_collations = "Latin1_General_100_BIN2",
                                          .longest_name = 128,
                                          .names_ignore_case = true,
                                          .tables_ignore_case = true,
                                          .never_keys = "NVARCHAR(MAX) VARBINARY(MAX)",
                                          .longest_key_text = 450,
                                          .add_column = "ADD",
                                          .longest_comment = 0,
                                          .has_properties = false},
                               kDb2, like(kDb2, [](TableRules& rules) {
                                 rules.name = "db2i";
                                 rules.types = &kDb2ForITypes;
                                 rules.longest_comment = 2000;
                               })};

}  // namespace

std::span<const TableRules> odbc_table_rules() { return kRules; }

}  // namespace penstock
