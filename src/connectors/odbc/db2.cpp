// Db2 for Linux, UNIX and Windows, and Db2 for i: one SQL, but two drivers and two catalogs.
#include "connectors/odbc/product.h"
#include "connectors/odbc/type_rules.h"

namespace penstock::odbc {
namespace {

constexpr std::string_view kChecked = "Security=SSL;SSLClientHostnameValidation=OFF;";

constexpr Driver kDrivers[] = {
    {.name = "db2",
     .keywords = "Hostname={host};Port={port};Database={database};Protocol=TCPIP;LongDataCompat=1;Patch2=15;",
     .tls = {"", std::nullopt, kChecked, kChecked, "Security=SSL;SSLClientHostnameValidation=Basic;"},
     .authority = "SSLServerCertificate={}",
     .never_in_password = "}"}};

// It finds its port through the host's port mapper.
constexpr Driver kDriversForI[] = {
    {.name = "ibm i access",
     .keywords = "System={host};DBQ={database};NAM=0;CMT=1;TRUEAUTOCOMMIT=1;CCSID=1208;UNICODESQL=1;"
                 "ALLOWUNSCHAR=0;DFT=5;DEC=0;MAXDECPREC=63;MAXDECSCALE=63;MAXFIELDLEN=2097152;",
     .tls = {"SSL=0", std::nullopt, "SSL=1"},
     .never_in_password = "}",
     .never_in_database = ", "}};

constexpr TypeRule kTypes[] = {{.name = "boolean", .describe = as<Kind::boolean>},
                               {.name = "decfloat", .describe = as<Kind::number>, .significant_digits = 34},
                               {.name = "clob", .describe = as<Kind::text>},
                               {.name = "dbclob", .describe = as<Kind::text>},
                               {.name = "xml", .describe = as<Kind::text>},
                               {.name = "blob", .describe = as<Kind::binary>}};

constexpr std::string_view kCharsets =
    "819=ISO-8859-1 923=ISO-8859-15 1383=GB2312 1386=GBK 1392=GB18030 5488=GB18030 943=CP932 954=EUC-JP 1363=CP949 "
    // Sets of EBCDIC, each with one that has the same characters.
    "37=ISO-8859-1 273=ISO-8859-1 277=ISO-8859-1 278=ISO-8859-1 280=ISO-8859-1 284=ISO-8859-1 285=ISO-8859-1 "
    "297=ISO-8859-1 500=ISO-8859-1 871=ISO-8859-1 1047=ISO-8859-1 935=GB2312 1388=GBK";

// A marker in the clauses themselves takes its column's type, and so needs no cast.
constexpr Writing kWriting = {.upsert =
                                  "MERGE INTO {table} AS d USING SYSIBM.SYSDUMMY1 AS s ON {same}{when_matched} "
                                  "WHEN NOT MATCHED THEN INSERT ({columns}) VALUES ({incoming})",
                              .same_text = "{0} || '.' = CAST({1} AS VARCHAR(4000)) || '.'",
                              .has_unsized_markers = false};

constexpr std::string_view kCurrentSchema = "SELECT RTRIM(CURRENT_SCHEMA) FROM SYSIBM.SYSDUMMY1";
constexpr std::string_view kFromNothing = " FROM SYSIBM.SYSDUMMY1";
constexpr std::string_view kClock = "SELECT CURRENT_TIMESTAMP FROM SYSIBM.SYSDUMMY1";
constexpr std::string_view kMark = "SAVEPOINT penstock ON ROLLBACK RETAIN CURSORS";
constexpr ErrorCodes kErrors = {.data = "-302 -330 -404 -406 -407 -433 -530 -531 -532 -545",
                                .denied = "-551 -552",
                                .contention = "-911 -913",
                                .lost = "-1224 -30080 -30081 -30108"};

}  // namespace

constexpr Product kDb2 = {
    .system = "db2",
    .drivers = kDrivers,
    .install = "install IBM Data Server Driver for ODBC and CLI, and register its libdb2o.so (not libdb2.so) as Db2",
    .types = kTypes,
    .compares_text_exactly = false,
    .writing = kWriting,
    .inquiries = {.default_space = kCurrentSchema,
                  .from_nothing = kFromNothing,
                  .clock = kClock,
                  .system_spaces = "NULLID SQLJ SYSCAT SYSFUN SYSIBM SYSIBMADM SYSIBMINTERNAL SYSIBMTS SYSPROC "
                                   "SYSPUBLIC SYSSTAT SYSTOOLS",
                  .rows = "SELECT card FROM SYSCAT.TABLES WHERE tabschema = {space} AND tabname = {name}",
                  .columns = "SELECT colname, CASE WHEN generated = 'A' AND identity = 'N' THEN 1 ELSE 0 END, "
                             "CASE identity WHEN 'Y' THEN 1 ELSE 0 END, "
                             "CASE WHEN codepage NOT IN (0, 1200, 1208) THEN codepage END, remarks, "
                             "CASE WHEN typename = 'DECFLOAT' AND length = 8 THEN 16 END "
                             "FROM SYSCAT.COLUMNS WHERE tabschema = {space} AND tabname = {name}",
                  .charsets = kCharsets},
    .sessions = {.set_up = "SET CURRENT LOCK TIMEOUT {seconds}", .choose_space = "SET SCHEMA {}", .mark = kMark},
    .errors = kErrors};

constexpr Product kDb2ForI = {
    .system = "db2i",
    .drivers = kDriversForI,
    .install = "install the IBM i Access ODBC Driver (ibm-iaccess)",
    .types = kTypes,
    .compares_text_exactly = false,
    .writing = kWriting,
    .inquiries = {.default_space = kCurrentSchema,
                  .from_nothing = kFromNothing,
                  .clock = kClock,
                  .system_spaces = "QSYS QSYS2 SYSIBM SYSIBMADM SYSPROC SYSTOOLS",
                  .rows = "SELECT number_rows FROM QSYS2.SYSTABLESTAT WHERE table_schema = {space} "
                          "AND table_name = {name}",
                  .columns =
                      "SELECT column_name, CASE WHEN has_default IN ('A', 'B', 'C', 'E', 'G', 'X') THEN 1 ELSE 0 "
                      "END, CASE is_identity WHEN 'YES' THEN 1 ELSE 0 END, "
                      "CASE WHEN \"CCSID\" NOT IN (1200, 1208, 13488, 65535) THEN \"CCSID\" END, "
                      "COALESCE(long_comment, column_text), "
                      "CASE data_type WHEN 'DECFLOAT' THEN numeric_precision END FROM QSYS2.SYSCOLUMNS "
                      "WHERE table_schema = {space} AND table_name = {name}",
                  .charsets = kCharsets},
    .sessions = {.choose_space = "SET SCHEMA {}", .mark = kMark},
    .errors = kErrors};

}  // namespace penstock::odbc
