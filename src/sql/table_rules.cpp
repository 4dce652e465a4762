#include "sql/table_rules.h"

#include <algorithm>
#include <array>

#include "core/error.h"
#include "core/strings.h"
#include "sql/type_tables.h"

namespace penstock {
namespace {

using Grammar = TableRules::Grammar;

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

constexpr TableRules kPolardbX = like(kMysql, [](TableRules& rules) {
  rules.name = "polardb-x";
  rules.foreign_collations = "nopad uca1400 _0900_";  // its shards are MySQL 5.7
  rules.exact_collations = "utf8mb4_bin";
  rules.spreading = {
      .by_hash = "DBPARTITION BY HASH",
      .copied = "BROADCAST",
      .never_hashed = "float double decimal bit binary varbinary date time datetime timestamp year enum set",
      .hashes_one_column = true};
});

constexpr TableRules kAdbMysql = {.name = "adb-mysql",
                                  .grammar = Grammar::mysql,
                                  .types = &kAdbMysqlTypes,
                                  .longest_name = 127,
                                  .names_ignore_case = true,
                                  .never_keys = "json",
                                  .spreading = {.by_hash = "DISTRIBUTED BY HASH"}};

constexpr TableRules kPolardbOracle = like(kPostgres, [](TableRules& rules) {
  rules.name = "polardb-oracle";
  rules.builds_key_later = rules.names_not_null = false;
});

constexpr TableRules kAdbPg = like(kPolardbOracle, [](TableRules& rules) {
  rules.name = "adb-pg";
  rules.spreading = {.by_hash = "DISTRIBUTED BY",
                     .evenly = "DISTRIBUTED RANDOMLY",
                     .copied = "DISTRIBUTED REPLICATED",
                     .never_hashed = "json jsonb money tsvector tsquery"};
});

constexpr std::array kRules = {
    kPolardbX,
    kAdbMysql,
    kPolardbOracle,
    kAdbPg,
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
  for (const std::span<const TableRules> rules : {std::span<const TableRules>(kRules), odbc_table_rules()}) {
    const auto found = std::ranges::find(rules, dialect.tables, &TableRules::name);
    if (found != rules.end()) return *found;
  }
  throw Error(ErrorKind::invalid, std::string(dialect.title) + " has no CREATE TABLE")
      .hint("set `create` on the output, and a run makes what is missing");
}

std::string usual_name(const TableRules& rules, const std::string& name) {
  const auto is_letter = [](char c) { return c >= 'a' && c <= 'z'; };
  const bool is_plain = !name.empty() && is_letter(name[0]) && std::ranges::all_of(name, [&](char c) {
    return is_letter(c) || c == '_' || (c >= '0' && c <= '9');
  });
  std::string usual = name;
  for (char& c : usual) c = rules.folds_to_upper && is_plain && is_letter(c) ? static_cast<char>(c - 'a' + 'A') : c;
  return usual;
}

bool is_listed(std::string_view word, std::string_view list) {
  return !word.empty() &&
         std::ranges::any_of(split(list, ' '), [&](std::string_view each) { return equals_ignoring_case(each, word); });
}

}  // namespace penstock
