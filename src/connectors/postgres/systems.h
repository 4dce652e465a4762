#pragma once

#include "sql/table_rules.h"

namespace penstock::postgres::systems {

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

inline constexpr TableRules kPostgres = {
    .grammar = TableRules::Grammar::postgres,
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

inline constexpr Dialect kAll[] = {{.system = "postgresql",
                                    .title = "PostgreSQL",
                                    .protocol = Protocol::postgres,
                                    .default_port = 5432,
                                    .rules = &kPostgres,
                                    .has_log = true,
                                    .page = "postgresql.md",
                                    .tested_against = "**Real server**: PostgreSQL 18"},
                                   {.system = "polardb-pg",
                                    .title = "PolarDB for PostgreSQL",
                                    .protocol = Protocol::postgres,
                                    .default_port = 5432,
                                    .rules = &kPostgres,
                                    .has_log = true,
                                    .page = "polardb-analyticdb.md",
                                    .tested_against = "Compatible server: PostgreSQL, behind a checking proxy"}};

}  // namespace penstock::postgres::systems
