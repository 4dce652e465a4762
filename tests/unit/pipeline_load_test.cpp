#include <fmt/format.h>

#include "pipeline/load.h"
#include "pipeline_support.h"

namespace penstock {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;
using testing::StartsWith;

Names problems_in(const std::string& text, const Arguments& arguments = {}) {
  const Loaded loaded = load_text(text, "/jobs", arguments);
  Names lines;
  for (const Problem& problem : loaded.problems) {
    const auto [line, column] = position_in(loaded.source, problem.at);
    lines.push_back(fmt::format("{}:{} {}; {}", line, column, problem.message, problem.hint));
  }
  return lines;
}

std::string document(const std::string& input, const std::string& output = "table: t", const std::string& more = "") {
  return "connections: {db: 'mysql://db1/shop'}\nsteps:\n- {name: a, type: input, " + input +
         "}\n- {name: b, type: output, from: a, connection: db, " + output + "}\n" + more;
}

const std::string kInput = "connection: db, table: t";

TEST(Load, EveryOption) {
  const Loaded loaded = load_text(R"(
version: 1
name: orders_${region}
mode: batch
params: {region: east, day: "${yyyy-mm-dd}", workers: 2}
connections:
  shop: {url: "goldendb://etl@db1/shop", password: "p%41"}
  dw: duckdb:out.duckdb
settings: {concurrency: "${workers}", memory: 1.5 GB, timeout: 2m, retries: 0, max_rejects: 0.5%}
layout: {anything: ["${goes}"]}
steps:
  - &writing
    name: 写入
    type: output
    from: [orders]
    connection: dw
    table: ods."a.b"
    mode: upsert
    key: id
    mapping: {order_id: id}
    batch: {rows: 50_000, bytes: 32MB}
    create: yes
    before: DELETE FROM t WHERE r = ${region}
    after: [SELECT 1, SELECT 2]
    invalid_dates: null
    nul_bytes: strip
  - {<<: *writing, name: again, from: file}
  - name: orders
    type: input
    connection: shop
    system: goldendb
    table: t_${region}_[01-02]
    split_key: [a, b]
    filter: r = ${region} AND d = '${day}'
    fields: [id, {name: shape, type: polygon}]
  - {name: file, type: input, path: in/a.csv}
)",
                                  "/jobs", {{"region", "a\\b"}, {"bizdate", "20240301"}});
  ASSERT_THAT(loaded.problems, IsEmpty()) << loaded.problems[0].message;
  const Pipeline& pipeline = loaded.pipeline;
  EXPECT_EQ(pipeline.settings.concurrency, 2);
  EXPECT_EQ(pipeline.settings.memory, size_t{1536} << 20);
  EXPECT_EQ(pipeline.settings.timeout, std::chrono::minutes(2));
  EXPECT_EQ(pipeline.settings.max_rejects.percent, 0.5);
  Names order;
  for (const Step& step : pipeline.steps) order.push_back(step.name);
  EXPECT_THAT(order, ElementsAre("orders", "写入", "file", "again"));

  const auto& input = std::get<InputStep>(pipeline.step("orders").options);
  EXPECT_EQ(input.endpoint->password, "p%41");
  EXPECT_EQ(input.filter, R"(r = 'a\\b' AND d = '2024-03-01')");
  EXPECT_THAT(input.split_key, ElementsAre("a", "b"));
  EXPECT_EQ(input.fields.at(1).name, "shape");
  EXPECT_EQ(std::get<InputStep>(pipeline.step("file").options).path, "/jobs/in/a.csv");

  const auto& output = std::get<OutputStep>(pipeline.step("again").options);
  EXPECT_EQ(output.endpoint->database, "/jobs/out.duckdb");
  EXPECT_EQ(output.table, (TableName{.space = "ods", .name = "a.b"}));
  EXPECT_EQ(output.mode, WriteMode::upsert);
  EXPECT_THAT(output.mapping.pairs, ElementsAre(testing::Pair("order_id", "id")));
  EXPECT_EQ(output.batch.rows, 50'000);
  EXPECT_THAT(output.before, ElementsAre(R"(DELETE FROM t WHERE r = 'a\b')"));
  EXPECT_EQ(output.invalid_dates, InvalidDates::null);
  EXPECT_TRUE(output.create);
}

TEST(Load, EveryMistakeAtOnceWithItsPlace) {
  std::string text = R"(setings: {}
connections: {shop: "mysql://db1/shop", dw: "postgress://dw"}
steps:
  - {name: 订单, type: input, connection: shpo, table: t, batch_rows: many}
  - name: out
    type: output
    from: [订当]
    connection: dw
    mode: upsrt
    mode: insert
    before: |
      DELETE FROM t
      WHERE a = ${one} OR a = ${bizdat}
)";
  const auto expected = ElementsAre(
      "1:1 unknown key 'setings' in the pipeline; did you mean 'settings'?",
      "2:45 unknown system 'postgress'; did you mean 'postgresql'?",
      "4:41 unknown connection 'shpo'; did you mean 'shop'?", StartsWith("4:69 'batch_rows' takes a whole number"),
      StartsWith("7:12 unknown step '订当'"), "9:11 unknown mode 'upsrt'; did you mean 'upsert'?",
      StartsWith("10:5 duplicate key 'mode'"), StartsWith("13:17 undefined parameter 'one'"),
      "13:31 undefined parameter 'bizdat'; did you mean 'bizdate'?");
  EXPECT_THAT(problems_in(text), expected);
  for (size_t at = text.find('\n'); at != std::string::npos; at = text.find('\n', at + 2)) text.insert(at, "\r");
  EXPECT_THAT(problems_in("\xEF\xBB\xBF" + text), expected);
}

TEST(Load, OneMistakeIsOneProblem) {
  const std::string other = "- {type: output, connection: db, ";
  for (const auto& [text, expected] : std::vector<std::pair<std::string, std::string>>{
           {"", "the file must hold a map"},
           {"name: x", "needs 'steps'"},
           {"step: []", "did you mean 'steps'"},
           {"steps: [{name: a, type: input, path: a.csv}]", "no output step"},
           {document("connection: db"), "needs 'table', 'query' or 'path'"},
           {document("connection: db, tabel: t"), "did you mean 'table'"},
           {document("table: t, system: mysql"), "needs 'connection'"},
           {document(kInput + ", query: SELECT 1"), "'query' cannot be given together with 'table'"},
           {document(kInput + ", system: postgresql"), "the connection is to mysql"},
           {document(kInput + ", split_key: [a, a]"), "twice"},
           {document(kInput + ", filter: "), "has no value"},
           {document(kInput + ", from: b"), "unknown key 'from'"},
           {document("connection: db, table: 't[2-1]'"), "backwards"},
           {document("connection: db, table: 't[${n}-]'"), "undefined parameter 'n'"},
           {document("path: a.csv, connection: db"), "does not apply"},
           {document("path: a.csv, fields: [{name: a, type: varchr(3)}]"), "did you mean 'varchar'"},
           {document("connection: db, query: SELECT a, b FROM t"), "value that holds a comma"},
           {document("path: a.csv", "create: true"), "needs 'table'"},
           {document(kInput, "invalid_dates: "), "has no value"},
           {document(kInput, "batch: {bytes: 3 parsecs}"), "takes a size"},
           {document(kInput, "create: {backend: 3}"), "did you mean 'backends'"},
           {document(kInput, "collection: items"), "applies only to Milvus"},
           {document(kInput, "", "- {name: c, type: ouput}"), "did you mean 'output'"},
           {document(kInput, "", "- {name: c, tpye: output}"), "did you mean 'type'"},
           {document(kInput, "", other + "name: b, from: a}"), "already named 'b'"},
           {document(kInput, "", other + "name: c-d, from: a}"), "not allowed"},
           {document(kInput, "", other + "name: " + std::string(65, 'c') + ", from: a}"), "longer than 64"},
           {document(kInput, "", other + "name: c, from: b}"), "yields no rows"},
           {document(kInput, "", other + "name: c, from: c}"), "cycle: 'c <- c'"},
           {document(kInput, "", "mode: steam"), "stream"},
           {document(kInput, "", "version: 2"), "newer Penstock"},
           {document(kInput, "", "settings: {max_rejects: 101%}"), "0% to 100%"},
           {document(kInput, "", "settings: {concurrency: 0}"), "from 1 to 256"},
           {document(kInput, "", "settings: {memory: 512}"), "from 1MB"},
           {document(kInput, "", "settings: {timeout: -1s}"), "takes a duration"},
           {document(kInput, "", "---\nname: x"), "second YAML document"},
           {document("connection: db, table: *"), "put quotes around"},
           {"steps:\n  - name: a\n\ttype: input", "not tabs"},
           {"name: 'a\nsteps: []\n", "1:7 this quote is not closed"},
           {"params:\nsettings:\n", "needs 'steps'"},
           {"name: caf\xE9", "1:10 the text is not UTF-8"}}) {
    EXPECT_THAT(problems_in(text), ElementsAre(HasSubstr(expected))) << text;
  }
}

TEST(Load, Json) {
  const Loaded loaded = load_text("{\n\t\"name\":\"\\ud83d\\ude00\\u00e9\\\\ud83d\\/\",\n\t\"steps\":7}", "/jobs", {});
  EXPECT_EQ(loaded.pipeline.name, "😀é\\ud83d/");
  EXPECT_THAT(problems_in(loaded.source), ElementsAre(StartsWith("3:10 'steps' takes a list")));
}

TEST(Load, Limits) {
  EXPECT_THAT(problems_in("layout: " + std::string(5000, '[')), ElementsAre(HasSubstr("nested more than 64")));
  std::string doubling = "a0: &a0 [x, x]\n";
  for (int i = 1; i < 40; ++i) doubling += fmt::format("a{0}: &a{0} [*a{1}, *a{1}]\n", i, i - 1);
  EXPECT_THAT(problems_in(doubling), ElementsAre(HasSubstr("aliases expand")));
  EXPECT_THAT(problems_in("a: &a [*a]"), ElementsAre(HasSubstr("contains it")));
  EXPECT_THAT(error_of([] { problems_in(std::string(kMaxDocumentBytes + 1, '#')); }), HasSubstr("at most 4MB"));
}

TEST(Load, ProblemsNeverQuoteAPassword) {
  for (const char* connections :
       {"{db: {url: 'mysql://h', password: a,zebra}}", "{db: {url: 'mysql://h', password:zebra}}",
        "{db: mysql://u:a,zebra@h}", "{db: {url: 'mysql://h', password: *zebra}}",
        "{db: {url: 'mysql://h', password: !zebra }}", "{db: {url: 'mysql://h', password: 'a${zebra}'}}",
        "{db: {url: 'mysql://h', password: [zebra]}}", "mysql://u:zebra@h", "{'mysql://u:zebra@h': 1}",
        "{db: 'mysql://h?password=a&zebra=1'}", "{password: zebra}"}) {
    const Names problems = problems_in(std::string("connections: ") + connections +
                                       "\nsteps: [{name: a, type: input, table: t, connection: other}, {name: b, type: "
                                       "output, from: a, connection: 'mysql://u:zebra@h'}]");
    EXPECT_THAT(problems, Not(IsEmpty()));
    EXPECT_THAT(problems, testing::Each(Not(HasSubstr("zebra")))) << connections;
  }
}

TEST(Load, ParameterThatNothingUses) {
  const std::string text = document(kInput, "", "params: {region: east}");
  EXPECT_THAT(error_of([&] { problems_in(text, {{"regoin", "west"}}); }), HasSubstr("did you mean 'region'"));
  EXPECT_THAT(load_text(text, "/jobs", {{"job_id", "7"}}).notices, ElementsAre(HasSubstr("job_id")));
}

}  // namespace
}  // namespace penstock
