#include "sql/table_rules.h"

#include <algorithm>
#include <array>

#include "core/error.h"
#include "core/strings.h"

namespace penstock {
namespace {

using Grammar = TableRules::Grammar;

// A record that differs from another in a few members.
template <typename Record, typename Change>
constexpr Record like(Record record, Change change) {
  change(record);
  return record;
}

constexpr IntegerType kMysqlIntegers[] = {{"tinyint unsigned", 8, true},
                                          {"smallint unsigned", 16, true},
                                          {"mediumint unsigned", 24, true},
                                          {"int unsigned", 32, true},
                                          {"bigint unsigned", 64, true},
                                          {"tinyint", 8},
                                          {"smallint", 16},
                                          {"mediumint", 24},
                                          {"int", 32},
                                          {"bigint", 64}};
constexpr TypeTable kMysqlTypes = {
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
constexpr TypeTable kMariadbTypes = like(kMysqlTypes, [](TypeTable& types) { types.max_scale = 38; });

constexpr IntegerType kPostgresIntegers[] = {{"smallint", 16}, {"integer", 32}, {"bigint", 64}};
constexpr TypeTable kPostgresTypes = {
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

constexpr IntegerType kDuckdbIntegers[] = {{"UTINYINT", 8, true}, {"USMALLINT", 16, true}, {"UINTEGER", 32, true},
                                           {"UBIGINT", 64, true}, {"TINYINT", 8},          {"SMALLINT", 16},
                                           {"INTEGER", 32},       {"BIGINT", 64}};
constexpr TypeTable kDuckdbTypes = {.family = "duckdb",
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

constexpr int64_t kMebibyte = 1 << 20;
constexpr IntegerType kOlapIntegers[] = {
    {"TINYINT", 8}, {"SMALLINT", 16}, {"INT", 32}, {"BIGINT", 64}, {"LARGEINT", 128}};
constexpr TypeTable kStarrocksTypes = {.boolean = "BOOLEAN",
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
constexpr TypeTable kDorisTypes = like(kStarrocksTypes, [](TypeTable& types) {
  types.text = {.varying = "VARCHAR({})", .longest = 65'533, .unlimited = "STRING", .unlimited_bytes = kMebibyte};
  types.binary = {};
  types.timestamp = types.instant = "DATETIME{}";
});

constexpr IntegerType kGaussIntegers[] = {{"SMALLINT", 16}, {"INTEGER", 32}, {"BIGINT", 64}};  // TINYINT has no sign
constexpr TypeTable kGaussRowTypes = {.boolean = "BOOLEAN",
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
constexpr TypeTable kDwsColumnTypes = like(kGaussRowTypes, [](TypeTable& types) {
  types.boolean = types.uuid = {};
  types.binary = {};
});
constexpr TypeTable kOpengaussColumnTypes =
    like(kGaussRowTypes, [](TypeTable& types) { types.json = types.json_verbatim = types.uuid = {}; });

constexpr TableRules kMysql = {.name = "mysql",
                               .grammar = Grammar::mysql,
                               .types = &kMysqlTypes,
                               .foreign_types = "uuid inet4 inet6 /*",
                               .foreign_collations = "nopad uca1400",
                               .exact_collations = "utf8mb4_0900_bin utf8mb4_nopad_bin utf8mb4_bin",
                               .is_innodb = true,
                               .longest_name = 64,
                               .names_ignore_case = true};

constexpr TableRules kPostgres = {
    .name = "postgresql",
    .grammar = Grammar::postgres,
    .types = &kPostgresTypes,
    .usual_types =
        "bigint bit boolean box bpchar bytea character cidr circle date daterange double inet int4range int8range "
        "integer interval json jsonb jsonpath line lseg macaddr macaddr8 money name numeric numrange oid path pg_lsn "
        "point polygon real smallint text time timestamp tsquery tsrange tstzrange tsvector uuid xml "
        "vector halfvec",
    .longest_name = 63,
    .names_count_bytes = true,
    .builds_key_later = true,
    .names_not_null = true};

constexpr TableRules kStarrocks = {.name = "starrocks",
                                   .grammar = Grammar::olap,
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

constexpr TableRules kDoris = {.name = "doris",
                               .grammar = Grammar::olap,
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

constexpr TableRules kOpengauss = {.name = "opengauss",
                                   .grammar = Grammar::postgres,
                                   .types = &kGaussRowTypes,
                                   .column_store_types = &kOpengaussColumnTypes,
                                   .longest_name = 63,
                                   .names_count_bytes = true,
                                   .never_keys = "json"};

constexpr std::array kRules = {
    kMysql,
    like(kMysql,
         [](TableRules& rules) {
           rules.name = "mariadb";
           rules.types = &kMariadbTypes;
           rules.foreign_types = {};
           rules.foreign_collations = "_0900_";
         }),
    kPostgres,
    TableRules{.name = "duckdb",
               .grammar = Grammar::postgres,
               .types = &kDuckdbTypes,
               .names_ignore_case = true,
               .never_keys = "interval",
               .builds_key_later = true,
               .creates_space = true,
               .has_properties = false},
    kStarrocks,
    kDoris,
    like(kDoris,
         [](TableRules& rules) {
           rules.name = "selectdb";
           rules.spreading.has_replicas = false;  // its storage is shared
         }),
    kOpengauss,
    like(kOpengauss, [](TableRules& rules) {
      rules.name = "gaussdb";
      rules.column_store_types = &kDwsColumnTypes;
      rules.spreading = {.by_hash = "DISTRIBUTE BY HASH",
                         .evenly = "DISTRIBUTE BY ROUNDROBIN",
                         .copied = "DISTRIBUTE BY REPLICATION",
                         .never_hashed = "real double float float4 float8 boolean bool bytea uuid json jsonb"};
    })};

}  // namespace

const TableRules& table_rules(const Dialect& dialect) {
  const auto* found = std::ranges::find(kRules, dialect.tables, &TableRules::name);
  if (found != kRules.end()) return *found;
  throw Error(ErrorKind::invalid, std::string(dialect.title) + " has no CREATE TABLE")
      .hint("set `create` on the output, and a run makes what is missing");
}

bool is_listed(std::string_view word, std::string_view list) {
  return !word.empty() &&
         std::ranges::any_of(split(list, ' '), [&](std::string_view each) { return equals_ignoring_case(each, word); });
}

}  // namespace penstock
