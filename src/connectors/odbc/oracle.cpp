#include "connectors/odbc/product.h"
#include "connectors/odbc/type_rules.h"

namespace penstock::odbc {
namespace {

// The words for TLS end the descriptor that the keywords begin.
constexpr Driver kDrivers[] = {
    {.name = "oracle",
     .keywords = "NUM=US;FWC=T;BAM=IfAllSuccessful;FBS=1000000;"
                 "DBQ=(DESCRIPTION=(CONNECT_DATA=({service}={database}))(ADDRESS=(HOST={host})(PORT={port})",
     .tls = {"(PROTOCOL=TCP)))", std::nullopt, std::nullopt, "(PROTOCOL=TCPS))(SECURITY=(SSL_SERVER_DN_MATCH=no)))",
             "(PROTOCOL=TCPS))(SECURITY=(SSL_SERVER_DN_MATCH=yes)))"},
     .takes_braces = false,
     .never_in_password = ";{}\"",
     .never_in_database = "()=, '\"\\"}};

// The driver calls a NUMBER without a scale a double.
void as_exact(Field& field) {
  if (field.type.kind != Kind::decimal) as<Kind::number>(field);
}

constexpr std::string_view kInUtc = "TO_CHAR(SYS_EXTRACT_UTC({}), 'YYYY-MM-DD HH24:MI:SS.FF9')";
constexpr std::string_view kFromUtc = "FROM_TZ(CAST({} AS TIMESTAMP(6)), '+00:00')";

constexpr TypeRule kTypes[] = {
    {.name = "number", .describe = as_exact, .significant_digits = 38},
    {.name = "float", .describe = as_exact, .significant_digits = 38},
    {.name = "binary_float", .describe = as_ieee<Kind::float32>},
    {.name = "binary_double", .describe = as_ieee<Kind::float64>},
    {.name = "date", .describe = as_whole_seconds},
    {.name = "timestamp with time zone", .describe = as_timed<Kind::instant>, .read = kInUtc, .marker = kFromUtc},
    {.name = "timestamp with local time zone", .describe = as_timed<Kind::instant>, .read = kInUtc, .marker = kFromUtc},
    {.name = "interval day to second", .describe = as<Kind::text>, .read = "TO_CHAR({})"},
    {.name = "interval year to month", .describe = as<Kind::text>, .read = "TO_CHAR({})"},
    {.name = "clob", .describe = as<Kind::text>},
    {.name = "nclob", .describe = as<Kind::text>},
    {.name = "blob", .describe = as<Kind::binary>}};

}  // namespace

constexpr Product kOracle = {
    .system = "oracle",
    .drivers = kDrivers,
    .install = "install Oracle Instant Client with its ODBC package, and run its odbc_update_ini.sh",
    .types = kTypes,
    .stores_empty = false,
    // Markers in the clauses themselves take long values, which those in a subquery after USING do not.
    .writing = {.upsert = "MERGE INTO {table} d USING dual ON ({same}){when_matched} "
                          "WHEN NOT MATCHED THEN INSERT ({columns}) VALUES ({incoming})",
                .padded_marker = "CAST({} AS CHAR(2000))",
                .has_unsized_markers = false},
    .inquiries = {.default_space = "SELECT SYS_CONTEXT('USERENV', 'CURRENT_SCHEMA') FROM dual",
                  .from_nothing = " FROM dual",
                  .clock = "SELECT CAST(SYSTIMESTAMP AS TIMESTAMP(6)) FROM dual",
                  .system_spaces = "APPQOSSYS AUDSYS CTXSYS DBSFWUSER DBSNMP DVSYS GSMADMIN_INTERNAL LBACSYS MDSYS "
                                   "OJVMSYS OLAPSYS ORDDATA ORDSYS OUTLN PUBLIC SYS SYSTEM WMSYS XDB",
                  .rows = "SELECT num_rows FROM all_tables WHERE owner = {space} AND table_name = {name}",
                  .columns =
                      "SELECT c.column_name, CASE c.virtual_column WHEN 'YES' THEN 1 ELSE 0 END, "
                      "CASE c.identity_column WHEN 'YES' THEN 1 ELSE 0 END, "
                      "CASE WHEN c.character_set_name = 'CHAR_CS' AND p.value NOT LIKE '%UTF8' THEN p.value END, "
                      "m.comments, CASE WHEN c.data_type LIKE 'TIMESTAMP%' THEN c.data_scale "
                      "WHEN c.data_type = 'FLOAT' THEN CEIL(c.data_precision * 0.30103) END FROM all_tab_cols c "
                      "JOIN nls_database_parameters p "
                      "ON p.parameter = 'NLS_CHARACTERSET' LEFT JOIN all_col_comments m ON m.owner = c.owner "
                      "AND m.table_name = c.table_name AND m.column_name = c.column_name "
                      "WHERE c.owner = {space} AND c.table_name = {name}",
                  .charsets = "ZHS16GBK=GBK ZHS16CGB231280=GB2312 ZHS32GB18030=GB18030 ZHT16BIG5=BIG5 "
                              "ZHT16MSWIN950=CP950 JA16SJIS=SHIFT_JIS JA16EUC=EUC-JP KO16MSWIN949=CP949 "
                              "WE8ISO8859P1=ISO-8859-1 WE8ISO8859P15=ISO-8859-15 EE8ISO8859P2=ISO-8859-2 "
                              "EE8MSWIN1250=CP1250 CL8MSWIN1251=CP1251 WE8MSWIN1252=CP1252 AR8MSWIN1256=CP1256",
                  .may_create = "SELECT COUNT(*) FROM session_privs WHERE privilege = 'CREATE ANY TABLE' "
                                "OR privilege = 'CREATE TABLE' AND USER = {space}"},
    .sessions =
        {.set_up = "ALTER SESSION SET NLS_NUMERIC_CHARACTERS = '.,' NLS_COMP = BINARY NLS_SORT = BINARY "
                   "NLS_CALENDAR = GREGORIAN DDL_LOCK_TIMEOUT = {seconds}",
         .choose_space = "ALTER SESSION SET CURRENT_SCHEMA = {}",
         .snapshot = "SET TRANSACTION READ ONLY",
         .unmark = "",
         .id = "SELECT SYS_CONTEXT('USERENV', 'SID') FROM dual",
         .is_working =
             "SELECT 1 FROM v$session WHERE sid = {} AND (state <> 'WAITING' OR event NOT LIKE 'SQL*Net%client')"},
    .drop = "DROP TABLE {table} PURGE",
    .errors = {
        .data = "1400 1407 1426 1438 1722 1841 1858 1861 2290 2291 2292 12899 14400",
        .duplicate = "1",
        .denied = "1031 1950 41900",
        .contention = "54 60 2049 8177 30006",
        .lost = "28 1012 1033 1089 1092 2396 3113 3114 3135 12170 12514 12528 12537 12541 12543 12547 12571 25408"}};

}  // namespace penstock::odbc
