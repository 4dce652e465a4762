#include "pipeline/mistakes.h"
#include "pipeline/url.h"
#include "pipeline_support.h"

namespace penstock {
namespace {

using testing::HasSubstr;
using testing::Not;

Endpoint parse(std::string_view url) { return parse_url(url, "/jobs"); }

TEST(Url, Parts) {
  const Endpoint endpoint =
      parse("jdbc:postgres://a%40b:p@s%2F#:%zz@[fe80::1]:6000/my%20db?schema=ods&sslrootcert=ca.pem");
  EXPECT_EQ(endpoint.system, "postgresql");
  EXPECT_EQ(endpoint.user, "a@b");
  EXPECT_EQ(endpoint.password, "p@s/#:%zz");
  EXPECT_EQ(endpoint.host, "fe80::1");
  EXPECT_EQ(endpoint.port, 6000);
  EXPECT_EQ(endpoint.database, "my db");
  EXPECT_EQ(endpoint.option("schema"), "ods");
  EXPECT_EQ(endpoint.option("sslrootcert"), "/jobs/ca.pem");
  EXPECT_EQ(parse("goldendb://db1").port, 8880);
  EXPECT_EQ(parse("mysql://db1/d?user=u&password=p@w").password, "p@w");
}

TEST(Url, TlsIsVerifiedExceptOnLoopback) {
  for (const std::string host : {"localhost", "127.0.0.1", "127.8.0.1", "[::1]"}) {
    EXPECT_EQ(parse("mysql://" + host).ssl_mode, SslMode::disable) << host;
  }
  for (const std::string host : {"db1", "127.0.0.1.example.com", "localhost.example.com", "[::2]"}) {
    EXPECT_EQ(parse("mysql://" + host).ssl_mode, SslMode::verify_full) << host;
  }
  EXPECT_EQ(parse("mysql://db1?useSSL=false&characterEncoding=utf8&serverTimezone=GMT%2B8").ssl_mode, SslMode::disable);
  EXPECT_EQ(parse("mysql://db1?sslMode=VERIFY_CA&useSSL=false").ssl_mode, SslMode::verify_ca);
  EXPECT_EQ(parse("mysql://localhost?useSSL=true").ssl_mode, SslMode::verify_full);
}

TEST(Url, Files) {
  EXPECT_EQ(parse("duckdb:///data/a.duckdb").database, "/data/a.duckdb");
  EXPECT_EQ(parse("duckdb://out/a.duckdb").database, "/jobs/out/a.duckdb");
  EXPECT_EQ(parse("duckdb:../a@b.duckdb").database, "/a@b.duckdb");
  EXPECT_THAT(error_of([] { parse("duckdb://"); }), HasSubstr("names no file"));
}

TEST(Url, VendorsJdbcForms) {
  EXPECT_EQ(parse("jdbc:oracle:thin:@//db1:1522/sales.example").display(), "oracle://db1:1522/sales.example");
  EXPECT_EQ(parse("jdbc:oracle:thin:scott/ti?er@db1/sales").password, "ti?er");
  EXPECT_EQ(parse("jdbc:oracle:thin:@db1:1521:orcl").option("sid"), "orcl");
  EXPECT_EQ(parse("jdbc:as400://db1/LIB;secure=true").display(), "db2i://db1:8471/LIB");
  EXPECT_EQ(parse("jdbc:db2://db1:25000/a:currentSchema=B;").option("schema"), "B");
  const Endpoint server = parse("jdbc:sqlserver://db1;DatabaseName=a b;password={x;}}&};trustServerCertificate=true");
  EXPECT_EQ(server.display(), "sqlserver://db1:1433/a b");
  EXPECT_EQ(server.password, "x;}&");
  EXPECT_EQ(server.ssl_mode, SslMode::require);
  EXPECT_EQ(parse("jdbc:sqlserver://db1;encrypt=false").ssl_mode, SslMode::disable);
  EXPECT_EQ(parse("sqlserver://sa:a;b@db1/c").password, "a;b");
}

TEST(Url, JdbcFormsAsPeoplePasteThem) {
  for (const auto& [url, expected] : std::vector<std::pair<std::string, std::string>>{
           {"jdbc:mysql://db1/a?useSSL=no&amp;maxReconnects=3 & useAffectedRows=true", "mysql://db1:3306/a"},
           {"jdbc:mysql:loadbalance://db1/a", "mysql://db1:3306/a"},
           {"jdbc:sqlserver://db1; DatabaseName = a ; encrypt = true;", "sqlserver://db1:1433/a"},
           {"jdbc:sqlserver://db1;databaseName=a;database=a;databaseName=a", "sqlserver://db1:1433/a"},
           {"jdbc:jtds:sqlserver://db1:7/a;user=u", "sqlserver://db1:7/a"},
           {"jdbc:oracle:thin:@tcps://db1:2484/a", "oracle://db1:2484/a"},
           {"jdbc:oracle:oci:@db1:7:a?schema=b", "oracle://db1:7/a"}}) {
    EXPECT_EQ(parse(url).display(), expected) << url;
  }
  EXPECT_EQ(parse("jdbc:oracle:thin:@tcps://localhost:2484/a").ssl_mode, SslMode::verify_full);
  EXPECT_EQ(parse("mysql://u:（secret）@db1/a").password, "（secret）");
}

TEST(Url, BrokenJdbcFormsAreErrorsThatQuoteNoPassword) {
  for (const std::string url :
       {"jdbc:oracle:thin:u/secret@db1:1521:orcl", "jdbc:oracle:thin:u/secret@(ADDRESS=a)",
        "jdbc:sqlserver://db1:1;password={secret}}};database=a", "jdbc:db2://db1/a:password=secret;"}) {
    for (size_t cut = 0; cut < url.size(); ++cut) {
      for (const std::string& broken : {url.substr(0, cut), url.substr(0, cut) + url.substr(cut + 1)}) {
        try {
          EXPECT_FALSE(parse(broken).host.empty()) << broken;
        } catch (const Error& error) {
          EXPECT_THAT(error.what(), testing::Not(HasSubstr("secret"))) << broken;
        }
      }
    }
  }
}

TEST(Url, Mistakes) {
  for (const auto& [url, expected] : std::vector<std::pair<std::string, std::string>>{
           {"mysq://db1", "did you mean 'mysql'"},
           {"oracle://db1/a?driver=/tmp/a.so", "takes a name"},
           {"mysql://db1/a?driver=a", "unknown URL option"},
           {"jdbc:sqlserver://db1;integratedSecurity=true", "unknown URL option"},
           {"mysql://db1?sslmod=require", "did you mean 'sslmode'"},
           {"mysql://db1?sslmode=verify-ful", "did you mean 'verify-full'"},
           {"mysql://db1?schema=a", "unknown URL option"},
           {"jdbc:postgresql://db1/a?currentSchema=b,c", "several schemas"},
           {"jdbc:mysql://db1：3306/a", "holds ："},
           {"jdbc:mysql://db1/a？useSSL=true", "holds ？"},
           {"jdbc:mysql://db1/a\u200B", "invisible"},
           {"jdbc:mysql://db1/a&useSSL=true", "& after its database"},
           {"jdbc:sqlserver://db1\\SQLEXPRESS;database=a", "names an instance"},
           {"mysql://db1:70000", "port"},
           {"mysql://a,b/d", "several hosts"},
           {"mysql://::1/d", "brackets"},
           {"mysql:///d", "no host"},
           {"mysql://db1/a%00", "%00"},
           {"db1/shop", "not a connection URL"}}) {
    EXPECT_THAT(error_of([&] { parse(url); }), HasSubstr(expected)) << url;
  }
}

const Names kPasswordPieces = {"@", "/", "#", "?", ":", "%", "%41", "&", "=", "[", " ", "12", ",", ";", "zebra"};

TEST(Url, ParameterStaysWithinItsPart) {
  std::mt19937 random = seeded(11);
  for (int round = 0; round < 2000; ++round) {
    const std::string value = random_text(random, kPasswordPieces, 6);
    const Endpoint endpoint = parse(bind_url("mysql://etl:${v}@db1/a${v}", with_value(value)));
    ASSERT_EQ(endpoint.user + " " + endpoint.host, "etl db1") << value;
    ASSERT_EQ(endpoint.password, value);
    ASSERT_EQ(endpoint.database, "a" + value);
  }
  EXPECT_EQ(parse(bind_url("${v}/shop", with_value("mysql://db1:7"))).display(), "mysql://db1:7/shop");
  EXPECT_EQ(parse(bind_url("mysql://${v}/shop", with_value("db1:7"))).display(), "mysql://db1:7/shop");
}

TEST(Url, UnencodedPasswordIsNeverShown) {
  std::mt19937 random = seeded(13);
  for (int round = 0; round < 5000; ++round) {
    const std::string password =
        random_text(random, kPasswordPieces, 3) + "zebra" + random_text(random, kPasswordPieces, 3);
    for (const char* start : {"mysql://etl:", "mysql:/etl:", "etl:p", "mysq://etl:"}) {
      const std::string url = start + password + "@db1/shop";
      std::string display;
      const std::string error = error_of([&] { display = parse(url).display(); });
      ASSERT_THAT(error + display + without_passwords(url), Not(HasSubstr("zebra"))) << url;
    }
  }
}

}  // namespace
}  // namespace penstock
