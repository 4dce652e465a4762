#pragma once

#include "sql/table_rules.h"

namespace penstock::mysql::systems {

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

inline constexpr IntegerType kAdbIntegers[] = {{"tinyint", 8}, {"smallint", 16}, {"int", 32}, {"bigint", 64}};
inline constexpr TypeTable kAdbMysqlTypes = {
    .boolean = "tinyint",
    .integers = kAdbIntegers,
    .float32 = "float",
    .float64 = "double",
    .decimal = "decimal({},{})",
    .max_precision = 38,
    .max_scale = 30,
    .text = {.unlimited = "varchar", .unlimited_bytes = 16 << 20},  // it would not enforce a length
    .json = "json",
    .date = "date",
    .timestamp = "datetime",
    .instant = "datetime",
    .most_timestamp_digits = 0};

inline constexpr TableRules kMysql = {.grammar = TableRules::Grammar::mysql,
                                      .types = &kMysqlTypes,
                                      .foreign_types = "uuid inet4 inet6 /*",
                                      .foreign_collations = "nopad uca1400",
                                      .exact_collations = "utf8mb4_0900_bin utf8mb4_nopad_bin utf8mb4_bin",
                                      .is_innodb = true,
                                      .longest_name = 64,
                                      .names_ignore_case = true};

inline constexpr TableRules kMariadb = like(kMysql, [](TableRules& rules) {
  rules.types = &kMariadbTypes;
  rules.foreign_types = {};
  rules.foreign_collations = "_0900_";
});

inline constexpr TableRules kPolardbX = like(kMysql, [](TableRules& rules) {
  rules.foreign_collations = "nopad uca1400 _0900_";  // its shards are MySQL 5.7
  rules.exact_collations = "utf8mb4_bin";
  rules.spreading = {
      .by_hash = "DBPARTITION BY HASH",
      .copied = "BROADCAST",
      .never_hashed = "float double decimal bit binary varbinary date time datetime timestamp year enum set",
      .hashes_one_column = true};
});

inline constexpr TableRules kAdbMysql = {.grammar = TableRules::Grammar::mysql,
                                         .types = &kAdbMysqlTypes,
                                         .longest_name = 127,
                                         .names_ignore_case = true,
                                         .never_keys = "json",
                                         .spreading = {.by_hash = "DISTRIBUTED BY HASH"}};

inline constexpr Dialect kAll[] = {{.system = "mysql",
                                    .title = "MySQL",
                                    .protocol = Protocol::mysql,
                                    .default_port = 3306,
                                    .rules = &kMysql,
                                    .has_log = true,
                                    .page = "mysql.md",
                                    .tested_against = "**Real server**: MySQL 8.4"},
                                   {.system = "mariadb",
                                    .title = "MariaDB",
                                    .protocol = Protocol::mysql,
                                    .default_port = 3306,
                                    .rules = &kMariadb,
                                    .has_log = true,
                                    .page = "mysql.md",
                                    .tested_against = "**Real server**: MariaDB 10.11"},
                                   {.system = "goldendb",
                                    .title = "GoldenDB",
                                    .protocol = Protocol::mysql,
                                    .default_port = 8880,
                                    .rules = &kMysql,
                                    .splits_on_request = true,
                                    .plain_sql = true,
                                    .page = "goldendb.md",
                                    .tested_against = "Stand-in: MySQL behind a proxy that takes only plain SQL"},
                                   {.system = "polardb-mysql",
                                    .title = "PolarDB for MySQL",
                                    .protocol = Protocol::mysql,
                                    .default_port = 3306,
                                    .rules = &kMysql,
                                    .has_log = true,
                                    .page = "polardb-analyticdb.md",
                                    .tested_against = "Compatible server: MySQL, behind a checking proxy"},
                                   {.system = "polardb-x",
                                    .title = "PolarDB-X 1.0",
                                    .protocol = Protocol::mysql,
                                    .default_port = 3306,
                                    .rules = &kPolardbX,
                                    .splits_on_request = true,
                                    .plain_sql = true,
                                    .has_replace_into = true,
                                    .commits_at_once = false,
                                    .ddl_is_local = true,
                                    .page = "polardb-analyticdb.md",
                                    .tested_against = "Stand-in: MySQL behind a checking proxy"},
                                   {.system = "adb-mysql",
                                    .title = "AnalyticDB for MySQL",
                                    .protocol = Protocol::mysql,
                                    .default_port = 3306,
                                    .rules = &kAdbMysql,
                                    .splits_on_request = true,
                                    .plain_sql = true,
                                    .has_replace_into = true,
                                    .transactions = false,
                                    .commits_at_once = false,
                                    .drops_duplicate_keys = true,
                                    .page = "polardb-analyticdb.md",
                                    .tested_against = "Stand-in: MySQL behind a checking proxy"}};

}  // namespace penstock::mysql::systems
