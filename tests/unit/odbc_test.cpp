// What no installable driver can show: the vendors' types, as their manuals say that their drivers describe them.
#include <gmock/gmock.h>

#include "connectors/odbc/connection.h"
#include "connectors/odbc/parameter.h"
#include "connectors/odbc/script.h"
#include "connectors/odbc/statements.h"
#include "connectors/odbc/types.h"
#include "core/value_text.h"

namespace penstock::odbc {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

constexpr SQLSMALLINT kServerTime = -154, kServerOffset = -155, kDecfloat = -360;

TEST(Odbc, VendorsTypes) {
  const auto type = [](const Product& product, const DriverType& described) {
    return field_of(product, described).type;
  };
  EXPECT_EQ(type(kOracle, {SQL_DOUBLE, "NUMBER", 38}), Type::of(Kind::number));
  EXPECT_EQ(type(kOracle, {SQL_DECIMAL, "NUMBER", 10, 2}), Type::decimal(10, 2));
  EXPECT_EQ(type(kOracle, {SQL_TYPE_TIMESTAMP, "DATE", 19}), Type::temporal(Kind::timestamp, 0));
  EXPECT_EQ(type(kOracle, {SQL_TYPE_TIMESTAMP, "TIMESTAMP(9) WITH TIME ZONE", 29, 9}), Type::of(Kind::instant));
  EXPECT_EQ(type(kSqlServer, {SQL_TINYINT, "tinyint identity", 3}), Type::integer(8, true));
  EXPECT_EQ(type(kSqlServer, {SQL_WVARCHAR, "nvarchar", 0}), Type::text());
  EXPECT_EQ(type(kSqlServer, {kServerTime, "time", 12, 3}), Type::temporal(Kind::time, 3));
  EXPECT_EQ(type(kSqlServer, {kServerOffset, "datetimeoffset", 34, 7}), Type::of(Kind::instant));
  EXPECT_EQ(type(kDb2, {kDecfloat, "DECFLOAT", 34}), Type::of(Kind::number));
  EXPECT_EQ(type(kDb2ForI, {SQL_DECIMAL, "DECIMAL", 63, 5}), Type::decimal(63, 5));
}

std::string problem_of(const Product& product, const DriverType& type, std::string_view text) {
  const Field field = field_of(product, type);
  Column column;
  column.reset(layout_of(field.type.kind), 1);
  EXPECT_EQ(parser_for(field.type.kind)(field.type, text, column, 0), nullptr) << text;
  Parameter parameter(product, field);
  parameter.reserve(1, parameter.width_of(column, 0));
  try {
    parameter.set(column, 0, 1);
  } catch (const Error& error) {
    return error.what();
  }
  return {};
}

TEST(Odbc, ValuesThatTheServerWouldRound) {
  const DriverType datetime = {SQL_TYPE_TIMESTAMP, "datetime", 23, 3}, number = {SQL_DOUBLE, "NUMBER", 38};
  EXPECT_EQ(problem_of(kSqlServer, datetime, "1999-12-31 23:59:59.997"), "");
  EXPECT_THAT(problem_of(kSqlServer, datetime, "1999-12-31 23:59:59.999"), HasSubstr("rounded"));
  EXPECT_THAT(problem_of(kSqlServer, {SQL_TYPE_TIMESTAMP, "smalldatetime", 16}, "2024-01-01 00:00:30"),
              HasSubstr("rounded"));
  EXPECT_EQ(problem_of(kOracle, number, "0.000" + std::string(38, '7')), "");
  EXPECT_THAT(problem_of(kOracle, number, std::string(39, '7')), HasSubstr("rounded"));
  const DriverType hundreds = {SQL_DECIMAL, "NUMBER", 5, -2}, tiny = {SQL_DECIMAL, "NUMBER", 2, 5};
  EXPECT_EQ(problem_of(kOracle, hundreds, "-12300") + problem_of(kOracle, hundreds, "0"), "");
  EXPECT_THAT(problem_of(kOracle, hundreds, "12340"), HasSubstr("rounded"));
  EXPECT_EQ(problem_of(kOracle, tiny, "0.000120"), "");
  EXPECT_THAT(problem_of(kOracle, tiny, "0.000123"), HasSubstr("rounded"));
  EXPECT_EQ(problem_of(kOracle, {SQL_DECIMAL, "NUMBER", 38, -127}, "0.5"), "");
  EXPECT_EQ(problem_of(kSqlServer, {kServerOffset, "datetimeoffset", 34, 7}, "2024-01-01 08:00:00.1234560 +08:00"), "");
}

TEST(Odbc, NamesAreNeitherMarkersNorPatterns) {
  Field key = field_of(kOracle, {SQL_CHAR, "CHAR", 3});
  key.name = "{same}?";
  const WritePlan plan{
      .table = {.name = {"S", "T"}}, .fields = {{.name = "V"}, key}, .upsert = true, .key = {key.name}};
  const MarkedSql marked = statement_for(kOracle, syntax_of(*find_dialect("oracle")), plan, Action::store, 1);
  EXPECT_EQ(marked.sql,
            R"(MERGE INTO "S"."T" d USING dual ON (d."{same}?" = CAST(? AS CHAR(2000))) WHEN MATCHED THEN UPDATE SET )"
            R"("V" = ? WHEN NOT MATCHED THEN INSERT ("V", "{same}?") VALUES (?, ?))");
  std::vector<size_t> columns;
  for (const MarkedSql::Marker& marker : marked.markers) columns.push_back(marker.column);
  EXPECT_THAT(columns, ElementsAre(1, 0, 0, 1));
}

TEST(Odbc, ScriptsSplitOutsideQuotesAndCode) {
  const Syntax syntax = syntax_of(*find_dialect("oracle"));
  EXPECT_THAT(split_script(syntax, "DELETE FROM \"a;\" WHERE b = ';''' /*;*/; -- ;\n; BEGIN a; b; END;"),
              ElementsAre("DELETE FROM \"a;\" WHERE b = ';''' /*;*/", "BEGIN a; b; END;"));
  EXPECT_THAT(split_script(syntax, "a '; --"), ElementsAre("a '; --"));
  EXPECT_THAT(split_script(syntax, "a q'[it's;]'; b seq'[';c"), ElementsAre("a q'[it's;]'", "b seq'['", "c"));
  EXPECT_THAT(split_script(syntax, "CREATE TABLE t (package INT); CREATE OR REPLACE TRIGGER a; b;"),
              ElementsAre("CREATE TABLE t (package INT)", "CREATE OR REPLACE TRIGGER a; b;"));
}

TEST(Odbc, TheLatestDriverIsChosenAndChecksCertificates) {
  const Endpoint endpoint{
      .system = "sqlserver", .host = "db1", .port = 1433, .user = "u", .password = "a};b", .database = "d"};
  EXPECT_EQ(connection_string(kSqlServer, endpoint,
                              {"FreeTDS", "ODBC Driver 17 for SQL Server", "ODBC Driver 18 for SQL Server"}),
            "Driver={ODBC Driver 18 for SQL Server};UID=u;PWD={a}};b};Server=tcp:db1,1433;Database=d;APP=penstock;"
            "ConnectRetryCount=0;Encrypt=yes;TrustServerCertificate=no");
  EXPECT_THROW(connection_string(kOracle, endpoint, {"Oracle 23 ODBC driver"}), Error);
}

}  // namespace
}  // namespace penstock::odbc
