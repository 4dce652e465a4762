// PostgreSQL and MariaDB have faster connectors of their own. With these records, the ODBC connector can be tested
// and measured on real drivers and servers: PostgreSQL takes many rows a statement, and MariaDB takes arrays.
#include "connectors/odbc/product.h"
#include "connectors/odbc/type_rules.h"

namespace penstock::odbc {
namespace {

constexpr Driver kPostgresqlDrivers[] = {
    {.name = "postgresql unicode",
     .keywords = "Server={host};Port={port};Database={database};Protocol=7.4-0;UseServerSidePrepare=1;"
                 "UseDeclareFetch=1;Fetch=10000;BoolsAsChar=0;LFConversion=0;ByteaAsLongVarBinary=1;"
                 "TextAsLongVarchar=1;UnknownsAsLongVarchar=1;UnknownSizes=1;MaxVarcharSize=10485760;",
     .tls = {"SSLmode=disable", "SSLmode=prefer", "SSLmode=require", "SSLmode=verify-ca", "SSLmode=verify-full"}}};

// The driver gives a number of any size 28 digits, of which 6 follow the point.
void as_numeric(Field& field) {
  if (field.type.kind != Kind::decimal || (field.type.precision == 28 && field.type.scale == 6))
    field.type = Type::of(Kind::number);
}

// As text, a value gets past the driver unchanged. It would turn an infinite date into the year 9999.
constexpr std::string_view kAsText = "CAST({} AS text)";

constexpr TypeRule kPostgresqlTypes[] = {
    {.name = "float4", .describe = as_ieee<Kind::float32>},
    {.name = "float8", .describe = as_ieee<Kind::float64>},
    {.name = "numeric", .describe = as_numeric},
    {.name = "text", .describe = as<Kind::text>},
    {.name = "json", .describe = as<Kind::json>},
    {.name = "jsonb", .describe = as<Kind::json>},
    {.name = "date", .read = "CAST({} AS varchar(40))"},
    {.name = "time", .describe = as<Kind::time>, .read = "CAST({} AS varchar(40))"},
    {.name = "timetz", .describe = as<Kind::text>, .read = kAsText},
    {.name = "money", .describe = as<Kind::text>, .read = kAsText},
    {.name = "timestamp", .read = "CAST({} AS varchar(40))"},
    {.name = "timestamp without time zone", .read = "CAST({} AS varchar(40))"},
    {.name = "timestamptz",
     .describe = as_timed<Kind::instant>,
     .read = "CAST({} AS varchar(40))",
     .marker = "CAST({} AS timestamp) AT TIME ZONE 'UTC'"},
    {.name = "interval", .describe = as<Kind::interval>, .read = "CAST({} AS varchar(100))"}};

constexpr Driver kMariadbDrivers[] = {
    {.name = "mariadb",
     .keywords = "Server={host};Port={port};Database={database};TCPIP=1;CHARSET=utf8mb4;NO_CACHE=1;FORWARDONLY=1;",
     .tls = {"", std::nullopt, "FORCETLS=1;", "FORCETLS=1;SSLVERIFY=1;", "FORCETLS=1;SSLVERIFY=1;"},
     .authority = "SSLCA={}",
     .never_in_password = "}"}};

void as_unsigned_bigint(Field& field) { field.type = Type::integer(64, true); }

// The driver would turn a zero date into NULL.
constexpr std::string_view kAsChar = "CAST({} AS CHAR(40))";

constexpr TypeRule kMariadbTypes[] = {{.name = "tinyint", .describe = as_integer<8>},
                                      {.name = "tinyint unsigned", .describe = as_integer<8, true>},
                                      {.name = "smallint unsigned", .describe = as_integer<16, true>},
                                      {.name = "mediumint unsigned", .describe = as_integer<24, true>},
                                      {.name = "int unsigned", .describe = as_integer<32, true>},
                                      {.name = "bigint unsigned", .describe = as_unsigned_bigint},
                                      {.name = "bit", .describe = as<Kind::binary>},
                                      {.name = "float", .describe = as<Kind::float32>},
                                      {.name = "date", .read = kAsChar},
                                      {.name = "time", .describe = as_timed<Kind::duration>, .read = kAsChar},
                                      {.name = "datetime", .read = kAsChar},
                                      {.name = "timestamp", .describe = as_timed<Kind::instant>, .read = kAsChar}};

}  // namespace

constexpr Product kPostgresql = {
    .system = "postgresql",
    .drivers = kPostgresqlDrivers,
    .install = "install psqlODBC (odbc-postgresql)",
    .types = kPostgresqlTypes,
    .stores_nul = false,
    .writing = {.rows = 256,
                .markers = 4096,
                .insert = "INSERT INTO {table} ({columns}) OVERRIDING SYSTEM VALUE VALUES {rows}",
                .upsert = "INSERT INTO {table} ({columns}) OVERRIDING SYSTEM VALUE VALUES {rows} "
                          "ON CONFLICT ({key}) DO UPDATE SET {update}",
                .incoming = "excluded.{}"},
    .inquiries = {.default_space = "SELECT current_schema()",
                  .clock = "SELECT localtimestamp",
                  .system_spaces = "information_schema pg_catalog pg_toast",
                  .rows = "SELECT greatest(reltuples::int8, pg_relation_size(c.oid) / 150) FROM pg_class c JOIN "
                          "pg_namespace n ON n.oid = relnamespace WHERE nspname = {space} AND relname = {name}",
                  .columns = "SELECT attname, (attgenerated <> '')::int, (attidentity <> '')::int, NULL, "
                             "col_description(attrelid, attnum) FROM pg_attribute WHERE attnum > 0 "
                             "AND attrelid = format('%I.%I', {space}::text, {name}::text)::regclass"},
    .sessions = {.set_up = "SET standard_conforming_strings = on; SET IntervalStyle = postgres; "
                           "SET bytea_output = hex; SET extra_float_digits = 3; SET statement_timeout = 0; "
                           "SET lock_timeout = {milliseconds}",
                 .choose_space = "SET search_path = {}, public",
                 .snapshot = "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY",
                 .lock = "SELECT 1 FROM pg_advisory_lock(hashtextextended({name}, 0))",
                 .unlock = "SELECT pg_advisory_unlock(hashtextextended({name}, 0))",
                 .id = "SELECT pg_backend_pid()",
                 .is_working = "SELECT 1 FROM pg_stat_activity WHERE pid = {} AND state = 'active' AND wait_event_type "
                               "IS DISTINCT FROM 'Client'",
                 .runs_scripts = true},
    .rename = "ALTER TABLE {table} RENAME TO {name}"};

constexpr Product kMariadb = {
    .system = "mariadb",
    .drivers = kMariadbDrivers,
    .install = "install MariaDB Connector/ODBC (odbc-mariadb)",
    .types = kMariadbTypes,
    .compares_text_exactly = false,
    // The clause fires on any unique key. For a row of another key, the subquery of two rows makes it fail.
    .writing = {.upsert = "INSERT INTO {table} ({columns}) VALUES {rows} ON DUPLICATE KEY UPDATE {first_key} = "
                          "IF({same}, {first_key}, (SELECT {first_key} UNION ALL SELECT {first_key})), {update}",
                .incoming = "VALUES({})",
                .stored = "{}",
                .same_text = "CAST(CONVERT({0} USING utf8mb4) AS BINARY) = CAST(CONVERT({1} USING utf8mb4) AS BINARY)"},
    .inquiries = {.default_space = "SELECT DATABASE()",
                  .from_nothing = " FROM dual",
                  .clock = "SELECT NOW(6)",
                  .system_spaces = "information_schema mysql performance_schema sys",
                  .spaces_are_catalogs = true,
                  .rows = "SELECT table_rows FROM information_schema.tables WHERE table_schema = {space} "
                          "AND table_name = {name}",
                  .columns =
                      "SELECT column_name, is_generated = 'ALWAYS', extra LIKE '%auto_increment%', NULL, "
                      "column_comment, datetime_precision FROM information_schema.columns WHERE table_schema = {space} "
                      "AND table_name = {name}",
                  .may_create = "PREPARE penstock FROM {create_text}"},
    .sessions = {.set_up = "SET sql_mode = 'STRICT_ALL_TABLES,NO_AUTO_VALUE_ON_ZERO', time_zone = '+00:00', "
                           "innodb_lock_wait_timeout = {seconds}, lock_wait_timeout = {seconds}",
                 .snapshot = "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY",
                 .lock = "SELECT GET_LOCK({name}, {seconds})",
                 .unlock = "SELECT RELEASE_LOCK({name})",
                 .id = "SELECT CONNECTION_ID()",
                 .is_working = "SELECT 1 FROM information_schema.processlist WHERE id = {} AND command <> 'Sleep' AND "
                               "state NOT LIKE '% net'"},
    .clear = "DELETE FROM {table}",
    .rename = "RENAME TABLE {table} TO {new_table}",
    .errors = {.data = "1242 1265 1366 4025",
               .duplicate = "1062",
               .denied = "1044 1142 1143",
               .contention = "1205 1213",
               .lost = "1927 2002 2003 2006 2013"}};

}  // namespace penstock::odbc
