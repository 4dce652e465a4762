#include <cstdlib>

#include "pipeline/date_format.h"
#include "pipeline/sql_parameters.h"
#include "pipeline_support.h"

namespace penstock {
namespace {

using testing::HasSubstr;
using Cases = std::vector<std::pair<std::string, std::string>>;

constexpr Syntax kMySql = {.protocol = Protocol::mysql, .backslash_escapes = true};
constexpr Syntax kPostgres = {.protocol = Protocol::postgres};
constexpr Syntax kDuckDb = {.protocol = Protocol::duckdb};

std::string expand(std::string_view text) { return substitute(text, with_value("x")); }
std::string sql(const Syntax& syntax, std::string_view text, const std::string& value) {
  return bind_sql(text, syntax, with_value(value));
}

TEST(Parameters, Dates) {
  for (const auto& [text, expected] : Cases{{"${bizdate}", "20180109"},
                                            {"${bizdate-9}", "20171231"},
                                            {"${yyyymmdd}", "20180109"},
                                            {"$[yyyymmdd]", "20180110"},
                                            {"${yyyymmdd-7}", "20180102"},
                                            {"${yyyyMMdd-7*2}", "20171226"},
                                            {"${yyyy-mm-1}", "2017-12"},
                                            {"${yyyymm+12}", "201901"},
                                            {"${yy-1}", "17"},
                                            {"${yyyy/MM/dd HH:mm:ss}", "2018/01/09 00:00:00"},
                                            {"$[yyyy-mm-dd hh24:mi:ss+1]", "2018-01-11 03:04:05"},
                                            {"$[yyyymmddhh24-4/24]", "2018010923"},
                                            {"$[hh24mi-5/24/60]", "0259"},
                                            {"${yyyy年mm月}", "2018年01月"}}) {
    EXPECT_EQ(expand(text), expected) << text;
  }
}

TEST(Parameters, OtherTextStaysAsWritten) {
  for (const char* text : {"$[0]", "$[*].a", "$[last]", "$[-1]", "$[", "$.a", "5$", "$[yyyy-]"})
    EXPECT_EQ(expand(text), text);
  EXPECT_EQ(expand("$${v} ${v}"), "${v} x");
  EXPECT_EQ(substitute("${v}", with_value("${bizdate}")), "${bizdate}");
}

TEST(Parameters, BizdateMovesEveryDate) {
  Parameters parameters(0);
  parameters.define("bizdate", "2024-02-29");
  const Resolver resolve = [&](std::string_view rest) { return parameters.resolve(rest); };
  EXPECT_EQ(substitute("${bizdate} $[yyyymmddHH] ${yyyy-1}", resolve), "20240229 2024030100 2023");
  for (const char* day : {"20230229", "2024011", "yesterday", ""}) {
    EXPECT_THAT(error_of([&] { parse_day(day); }), HasSubstr("YYYYMMDD")) << day;
  }
}

TEST(Parameters, Environment) {
  setenv("PENSTOCK_TEST_REGION", "east", 1);
  EXPECT_EQ(expand("${env:PENSTOCK_TEST_REGION}"), "east");
  EXPECT_THAT(error_of([] { expand("${env:PENSTOCK_TEST_UNSET}"); }), HasSubstr("'PENSTOCK_TEST_UNSET' is not set"));
}

TEST(Parameters, Undefined) {
  EXPECT_THAT(error_of([] { expand("${bizdat}"); }), HasSubstr("did you mean 'bizdate'"));
  EXPECT_THAT(error_of([] { expand("${yyyy-9999}"); }), HasSubstr("undefined parameter"));
  EXPECT_THAT(error_of([] { expand("${v"); }), HasSubstr("no closing"));
}

TEST(SqlParameters, EscapesForTheQuotesAround) {
  const std::string value = R"(a'b\"`)";
  EXPECT_EQ(sql(kMySql, R"(${v} '${v}' "${v}" `${v}`)", value), R"('a''b\\"`' 'a''b\\"`' "a'b\\""`" `a'b\"```)");
  EXPECT_EQ(sql(kPostgres, R"(${v}, "${v}", E'\'${v}', date'${v}')", value),
            R"('a''b\"`', "a'b\""`", E'\'a''b\\"`', date'a''b\"`')");
  EXPECT_EQ(sql(kPostgres, "E'a'\n'${v}'", "\\"), "E'a'\n'\\\\'");
}

TEST(SqlParameters, NumbersAreStringsExceptAsCounts) {
  EXPECT_EQ(sql(kMySql, "a = ${v} LIMIT ${v}, ${v}", "7"), "a = '7' LIMIT 7, 7");
  EXPECT_EQ(sql(kDuckDb, "interval ${v} day limit ${v} offset ${v}", "7"), "interval 7 day limit 7 offset 7");
  EXPECT_EQ(sql(kPostgres, "INTERVAL ${v} DAY", "7"), "INTERVAL '7' DAY");
  EXPECT_EQ(sql(kMySql, "LIMIT ${v}", "1; DROP TABLE t"), "LIMIT '1; DROP TABLE t'");
  EXPECT_EQ(sql(kMySql, "at >= ${bizdate}000000", ""), "at >= '20180109000000'");
}

TEST(SqlParameters, PartOfAName) {
  EXPECT_EQ(sql(kMySql, "FROM ${v}.log_${bizdate}", "east"), "FROM east.log_20180109");
  for (const char* text : {"t_${v}", "${v}_t", "t.${v}", "${v}.t", "@${v}"}) {
    EXPECT_THAT(error_of([&] { sql(kMySql, text, "a b"); }), HasSubstr("unquoted name")) << text;
  }
}

TEST(SqlParameters, CommentsAreLeftAlone) {
  EXPECT_EQ(sql(kMySql, "/* it's ${x} */ ${v} # it's ${x}", "a"), "/* it's ${x} */ 'a' # it's ${x}\n");
  EXPECT_EQ(sql(kMySql, "5--${v}", "1"), "5--'1'");
  EXPECT_EQ(sql(kPostgres, "/* /* */ ${x} */ j #> ${v} --${x}\n1", "a"), "/* /* */ ${x} */ j #> 'a' --${x}\n1");
}

TEST(SqlParameters, DollarQuotes) {
  EXPECT_EQ(sql(kPostgres, "a = $$${v}$$", "it's"), "a = $$it's$$");
  EXPECT_EQ(sql(kPostgres, R"(j @> $${"a": 1}$$)", ""), R"(j @> $${"a": 1}$$)");
  EXPECT_EQ(sql(kPostgres, "DO $b$ BEGIN PERFORM f('${v}', ${v}); END $b$", "it's"),
            "DO $b$ BEGIN PERFORM f('it''s', 'it''s'); END $b$");
}

TEST(SqlParameters, Refusals) {
  for (const auto& [text, expected] : Cases{{"${v}", "whole of the SQL"},
                                            {"id IN (${v})", "list of an IN"},
                                            {"a = '${v}", "not closed"},
                                            {"a /* b", "not closed"},
                                            {R"(a = '\${v}')", "backslash"}}) {
    EXPECT_THAT(error_of([&] { sql(kMySql, text, "1,2"); }), HasSubstr(expected)) << text;
  }
}

// Reads SQL as a server does: each quoted run becomes <its content>, and comments go.
std::string as_parsed(std::string_view text, bool mysql) {
  std::string parsed;
  for (size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    if (text.substr(i).starts_with("-- ")) {
      i = text.find('\n', i);
    } else if (c == '$' && !mysql) {
      const std::string_view tag = text.substr(i, text.find('$', i + 1) + 1 - i);
      const size_t start = i + tag.size(), end = text.find(tag, start);
      if (end == std::string_view::npos) return "unclosed";
      parsed += "<" + std::string(text.substr(start, end - start)) + ">";
      i = end + tag.size() - 1;
    } else if (c == '\'' || c == '"' || (c == '`' && mysql)) {
      const bool escapes = mysql ? c != '`' : parsed.ends_with('E');
      parsed += '<';
      for (++i; text.at(i) != c || (i + 1 < text.size() && text[i + 1] == c); ++i) {
        if (text[i] == c || (escapes && text[i] == '\\')) ++i;
        parsed += text.at(i);
      }
      parsed += '>';
    } else {
      parsed += c;
    }
  }
  return parsed;
}

TEST(SqlParameters, NoValueChangesTheShapeOfAStatement) {
  const Names awkward = {"'", "\"", "`", "\\", "$", "$$", "$t$", "-- ", "/*",  "*/",
                         "#", "\n", ";", " ",  "E", "a",  "1",   "é",   "${v}"};
  const Cases common = {{"${v}", "<@>"}, {"'it''s ${v}'", "<it's @>"}, {"\"${v}${v}\"", "<@@>"}, {"-- it's\n1", "1"}};
  std::mt19937 random = seeded(7);
  for (int round = 0; round < 4000; ++round) {
    const bool mysql = round % 2 == 0;
    Cases fragments =
        mysql
            ? Cases{{"`a${v}`", "<a@>"}, {R"('\'${v}\\')", R"(<'@\>)"}}
            : Cases{
                  {R"(E'\'${v}')", "E<'@>"}, {R"('\${v}\')", R"(<\@\>)"}, {"$$${v}$$", "<@>"}, {"$t$'${v}$t$", "<'@>"}};
    fragments.insert(fragments.end(), common.begin(), common.end());
    const std::string value = random_text(random, awkward, 6);
    std::string text = "f(", expected = "f(";
    for (int count = 0; count < 4; ++count) {
      const auto& [written, meaning] = fragments[random() % fragments.size()];
      text += written + ", ";
      for (const char c : meaning + ", ") expected += c == '@' ? value : std::string(1, c);
    }
    ASSERT_EQ(as_parsed(sql(mysql ? kMySql : kPostgres, text, value), mysql), expected) << text;
  }
}

}  // namespace
}  // namespace penstock
