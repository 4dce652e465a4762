#include "connectors/odbc/product.h"
#include "connectors/odbc/type_rules.h"
#include "core/calendar.h"

namespace penstock::odbc {
namespace {

constexpr std::string_view kUnchecked = "Encrypt=no;TrustServerCertificate=yes";
constexpr std::string_view kChecked = "Encrypt=yes;TrustServerCertificate=no";

constexpr Driver kDrivers[] = {
    {.name = "for sql server",
     .keywords = "Server=tcp:{host},{port};Database={database};APP=penstock;ConnectRetryCount=0;",
     .tls = {kUnchecked, kUnchecked, "Encrypt=yes;TrustServerCertificate=yes", kChecked, kChecked}},
    // It checks a certificate only if its own configuration file says so.
    {.name = "freetds",
     .keywords = "Server={host};Port={port};Database={database};APP=penstock;TDS_Version=7.4;ClientCharset=UTF-8;",
     .tls = {"Encryption=off", "Encryption=request", "Encryption=require"}}};

void as_datetime(Field& field) {
  field.type = Type::temporal(Kind::timestamp, 3);
  field.limits.min = make_timestamp({.year = 1753, .month = 1, .day = 1}, 0);
}

// A DATETIME counts 300ths of a second.
bool is_tick(int64_t micros) {
  const int64_t last_digit = (micros / 1000 % 10 + 10) % 10;
  return last_digit == 0 || last_digit == 3 || last_digit == 7;
}

bool is_minute(int64_t micros) { return micros % (60 * kMicrosPerSecond) == 0; }

void as_time(Field& field) {
  as_timed<Kind::time>(field);
  field.limits.max = kMicrosPerDay - 1;
}

constexpr TypeRule kTypes[] = {
    {.name = "tinyint", .describe = as_integer<8, true>},
    {.name = "datetime", .describe = as_datetime, .marker = "CAST({} AS DATETIME)", .holds = is_tick},
    {.name = "smalldatetime", .describe = as_whole_seconds, .holds = is_minute},
    {.name = "datetimeoffset", .describe = as_timed<Kind::instant>, .marker = "TODATETIMEOFFSET({}, 0)"},
    {.name = "time", .describe = as_time, .marker = "CAST({} AS TIME)"},
    {.name = "uniqueidentifier", .describe = as<Kind::uuid>, .marker = "CAST({} AS UNIQUEIDENTIFIER)"},
    {.name = "xml", .describe = as<Kind::text>},
    {.name = "sql_variant", .describe = as<Kind::text>, .read = "CONVERT(NVARCHAR(4000), {}, 126)"},
    {.name = "geography", .describe = as<Kind::binary>},
    {.name = "geometry", .describe = as<Kind::binary>},
    {.name = "hierarchyid", .describe = as<Kind::binary>}};

}  // namespace

constexpr Product kSqlServer = {
    .system = "sqlserver",
    .drivers = kDrivers,
    .install = "install Microsoft's msodbcsql18, or FreeTDS (tdsodbc)",
    .types = kTypes,
    .compares_text_exactly = false,
    // The server would run an array of parameters as one statement a row.
    .writing = {.rows = 512,
                .markers = 2000,
                .upsert = "MERGE INTO {table} WITH (HOLDLOCK) AS d USING (VALUES {rows}) AS s ({columns}) ON {same}"
                          "{when_matched} WHEN NOT MATCHED THEN INSERT ({columns}) VALUES ({incoming});",
                .incoming = "s.{}",
                .same_text = "CONCAT({0}, N'.') COLLATE Latin1_General_100_BIN2 = CONCAT({1}, N'.')",
                .identity_on = "SET IDENTITY_INSERT {} ON",
                .identity_off = "SET IDENTITY_INSERT {} OFF"},
    .inquiries = {.default_space = "SELECT SCHEMA_NAME()",
                  .clock = "SELECT CAST(SYSDATETIME() AS DATETIME2(6))",
                  .system_spaces = "sys INFORMATION_SCHEMA guest",
                  .rows = "SELECT SUM(p.rows) FROM sys.partitions p WHERE p.index_id < 2 "
                          "AND p.object_id = OBJECT_ID(QUOTENAME({space}) + '.' + QUOTENAME({name}))",
                  .columns = "SELECT c.name, CASE WHEN c.is_computed = 1 OR c.system_type_id = 189 THEN 1 ELSE 0 END, "
                             "c.is_identity, CASE WHEN c.system_type_id IN (35, 167, 175) THEN "
                             "NULLIF(CAST(COLLATIONPROPERTY(c.collation_name, 'CodePage') AS INT), 65001) END, "
                             "CAST(e.value AS NVARCHAR(4000)) FROM sys.columns c LEFT JOIN sys.extended_properties e "
                             "ON e.class = 1 AND e.major_id = c.object_id AND e.minor_id = c.column_id "
                             "AND e.name = 'MS_Description' "
                             "WHERE c.object_id = OBJECT_ID(QUOTENAME({space}) + '.' + QUOTENAME({name}))"},
    .sessions = {.set_up = "SET QUOTED_IDENTIFIER ON; SET ANSI_WARNINGS ON; SET ANSI_NULL_DFLT_ON ON; "
                           "SET XACT_ABORT OFF; SET NOCOUNT OFF; SET TEXTSIZE 2147483647; "
                           "SET LOCK_TIMEOUT {milliseconds}",
                 .row_versions = "IF EXISTS (SELECT 1 FROM sys.databases WHERE database_id = DB_ID() "
                                 "AND snapshot_isolation_state = 1) SET TRANSACTION ISOLATION LEVEL SNAPSHOT",
                 // A transaction that the driver begins may not be open yet when a savepoint needs it.
                 .begin = "BEGIN TRANSACTION",
                 .roll_back = "IF @@TRANCOUNT > 0 ROLLBACK",
                 .mark = "SAVE TRANSACTION penstock",
                 .undo = "ROLLBACK TRANSACTION penstock",
                 .unmark = "",
                 .lock = "DECLARE @outcome INT; EXEC @outcome = sp_getapplock @Resource = {name}, "
                         "@LockMode = 'Exclusive', @LockOwner = 'Session', @LockTimeout = {milliseconds}; "
                         "SELECT CASE WHEN @outcome >= 0 THEN 1 ELSE 0 END",
                 .unlock = "EXEC sp_releaseapplock @Resource = {name}, @LockOwner = 'Session'",
                 .id = "SELECT @@SPID",
                 .is_working =
                     "SELECT 1 WHERE HAS_PERMS_BY_NAME(NULL, NULL, 'VIEW SERVER STATE') = 0 OR EXISTS (SELECT 1 FROM "
                     "sys.dm_exec_requests WHERE session_id = {} AND COALESCE(wait_type, '') <> 'ASYNC_NETWORK_IO')",
                 .runs_scripts = true},
    .clear = "DELETE FROM {table} WITH (TABLOCKX)",
    .rename = "EXEC sp_rename {table_text}, {name_text}",
    .errors = {.data = "220 232 242 511 515 547 1946 2628 8115 8152 8672",
               .duplicate = "2601 2627",
               .denied = "229 230 262 1088 2760",
               .contention = "1205 1222 3960",
               .lost = "596 6005 40197 40501 40613"}};

}  // namespace penstock::odbc
