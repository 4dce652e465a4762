#include "connectors/duckdb/connector.h"
#include "duckdb_fixture.h"

namespace penstock::duckdb {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::UnorderedElementsAre;

class DuckConnector : public DuckTest {
 protected:
  DuckConnector() { context.targets = {endpoint}; }

  Table table(const std::string& name) {
    const TableName wanted = {.space = "main", .name = name};
    return sink->describe({&wanted, 1}).at(0);
  }

  static Rows read(Reader& reader, const Scan& scan) {
    reader.start(scan, {});
    Rows rows;
    Batch batch;
    for (bool more = true; more;) {
      batch.reset(scan.fields, {.rows = 100});
      more = reader.read(batch);
      append_text(scan.fields, batch, rows);
    }
    return rows;
  }

  Rows select(const std::string& query) {
    const auto source = open_source(endpoint, context);
    const Scan scan = {.query = query, .fields = source->describe_query(query)};
    return read(*source->open_readers({}, 1, Consistency::snapshot).at(0), scan);
  }

  void write(const WritePlan& plan, const Rows& rows) {
    const auto writer = sink->open_writer(plan);
    const Batch batch = batch_of(plan.fields, rows);
    for (size_t row = 0; row < rows.size(); ++row) writer->write(batch, row, row + 1);
    writer->flush();
  }

  Endpoint endpoint = {.system = "duckdb", .database = folder / "main.duckdb"};
  std::unique_ptr<Sink> sink = open_sink(endpoint, context);
};

TEST_F(DuckConnector, LookingAtAMissingFileDoesNotMakeIt) {
  EXPECT_TRUE(sink->list_tables("main").empty());
  EXPECT_THAT(error_of([this] { open_source(endpoint, context); }).what(), HasSubstr("no such file"));
  EXPECT_TRUE(std::filesystem::is_empty(folder));
}

TEST_F(DuckConnector, DescribesDefaultsKeysAndLabels) {
  sink->execute(
      R"(CREATE TABLE T (a INT, "b ""x" INT DEFAULT 3, "c d" AS (a + 1), e ENUM('it''s', 'a, b'), u INT UNIQUE,
                                   PRIMARY KEY (e, a));
                   CREATE UNIQUE INDEX plain ON t ("b ""x", a); CREATE UNIQUE INDEX computed ON t ((a + u)))");
  const Table described = table("t");
  EXPECT_THAT(described.key, ElementsAre("e", "a"));
  EXPECT_THAT(described.unique_keys, UnorderedElementsAre(Names{"u"}, Names{"b \"x", "a"}));
  const Schema& fields = described.fields;
  EXPECT_FALSE(fields[0].nullable || fields[0].has_default || fields[0].generated);
  EXPECT_TRUE(fields[1].nullable && fields[1].has_default && !fields[1].generated);
  EXPECT_TRUE(fields[2].generated);
  EXPECT_THAT(fields[3].type.labels, ElementsAre("it's", "a, b"));
}

TEST_F(DuckConnector, UpsertKeepsTheLastRowOfAKeyAndUnmappedColumns) {
  sink->execute(
      "CREATE TABLE t (k INT UNIQUE, v TEXT, kept TEXT DEFAULT 'new'); INSERT INTO t VALUES (1, 'old', 'mine')");
  const Table target = table("t");
  const WritePlan plan = {
      .table = target, .fields = {target.fields[0], target.fields[1]}, .upsert = true, .key = {"k"}};
  sink->begin();
  write(plan, {{"1", "a"}, {"2", "b"}, {"1", "c"}, {"NULL", "d"}, {"NULL", "e"}, {"3", "f"}});
  write(plan, {{"3", "g"}, {"3", "h"}});
  sink->commit();
  EXPECT_EQ(
      select("FROM t ORDER BY v"),
      (Rows{{"2", "b", "new"}, {"1", "c", "mine"}, {"NULL", "d", "new"}, {"NULL", "e", "new"}, {"3", "h", "new"}}));
}

TEST_F(DuckConnector, RepeatedKeyIsAnErrorInTheData) {
  sink->execute("CREATE TABLE t (k INT PRIMARY KEY)");
  const Table target = table("t");
  sink->begin();
  EXPECT_EQ(error_of([&] { write({.table = target, .fields = target.fields}, {{"1"}, {"1"}}); }).kind(),
            ErrorKind::data);
}

TEST_F(DuckConnector, PublishedKeyCoversRowsOfTheSameTransaction) {
  const Table model = {
      .name = {.space = "main", .name = "t"}, .fields = {{.name = "k", .type = Type::integer(32)}}, .key = {"k"}};
  const TableName staged = {.space = "main", .name = "work"};
  sink->create(model, {}, staged);
  const Table target = table("work");
  sink->begin();
  write({.table = target, .fields = target.fields}, {{"1"}, {"2"}});
  sink->publish(model, staged);
  sink->commit();
  EXPECT_EQ(select("FROM t"), (Rows{{"1"}, {"2"}}));
  EXPECT_EQ(error_of([this] { sink->execute("INSERT INTO t VALUES (2)"); }).kind(), ErrorKind::data);
}

TEST_F(DuckConnector, TextThatDuckDbWouldRoundIsRefused) {
  sink->execute("CREATE TABLE t (list INT[], nanos TIMESTAMP_NS, big BIGNUM)");
  const Table target = table("t");
  const auto put = [&](size_t column, const std::string& text) {
    write({.table = target, .fields = {target.fields[column]}}, {{text}});
  };
  EXPECT_THAT(error_of([&] { put(0, "[1.5]"); }).what(), HasSubstr("column list: value [1.5] would be stored as [2]"));
  EXPECT_THAT(error_of([&] { put(1, "2020-01-01 00:00:00.1234567891"); }).what(), HasSubstr("would be stored as"));
  EXPECT_THAT(error_of([&] { put(2, "1.5"); }).what(), HasSubstr("would be stored as"));
  put(0, "[1,2]");
  put(1, "2020-01-01 00:00:00.500+00");
  EXPECT_EQ(select("SELECT max(list), max(nanos) FROM t"), (Rows{{"[1, 2]", "2020-01-01 00:00:00.5"}}));
}

TEST_F(DuckConnector, ReaderSeesTheMomentAtWhichItWasOpened) {
  sink->execute("CREATE TABLE t AS SELECT 1 AS k");
  const auto source = open_source(endpoint, context);
  const auto readers = source->open_readers({}, 4, Consistency::snapshot);
  sink->execute("INSERT INTO t VALUES (2)");
  const Table described = table("t");
  EXPECT_EQ(read(*readers.at(0), {.table = described, .fields = described.fields}), Rows{{"1"}});
}

}  // namespace
}  // namespace penstock::duckdb
