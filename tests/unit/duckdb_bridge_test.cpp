#include <fmt/format.h>
#include <bit>
#include <random>

#include "connectors/duckdb/bridge.h"
#include "connectors/duckdb/row_filter.h"
#include "connectors/duckdb/types.h"
#include "core/calendar.h"
#include "core/number_text.h"
#include "duckdb_fixture.h"

namespace penstock::duckdb {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

Schema fields_of(const std::vector<Type>& types) {
  Schema fields;
  for (const Type& type : types) fields.push_back({.name = "f" + std::to_string(fields.size()), .type = type});
  return fields;
}

class RandomValues {
 public:
  explicit RandomValues(uint64_t seed) : random_(seed) {}

  // The two ends come up often.
  int64_t between(int64_t least, int64_t most) {
    const uint64_t pick = random_() % 8;
    if (pick < 2) return pick == 0 ? least : most;
    return std::uniform_int_distribution<int64_t>(least, most)(random_);
  }

  void set(const Type& type, Column& column, size_t row) {
    const Limits limits = make_field("", column_type({.type = type})).limits;
    switch (type.kind) {
      case Kind::boolean:
        return column.set(row, between(0, 1));
      case Kind::float32:
        return column.set<double>(row, std::bit_cast<float>(static_cast<uint32_t>(random_())));
      case Kind::decimal:
        return column.set(row, std::bit_cast<Int128>(std::array{random_(), random_()}) % kPowersOfTen[type.precision]);
      case Kind::text:
        return column.set_bytes(row, text({"a", "'", "\\", std::string(1, '\0'), "数", "😀", " "}));
      case Kind::binary:
        return column.set_bytes(row, text({"\xff", "\\x", std::string(1, '\0')}));
      case Kind::uuid:
        return column.set(row, std::array{random_(), random_()});
      case Kind::time:
        return column.set(row, between(0, kMicrosPerDay));
      case Kind::interval:
        return column.set(row, Interval{.micros = between(INT64_MIN + 1, INT64_MAX - 1),
                                        .days = static_cast<int32_t>(between(INT32_MIN, INT32_MAX)),
                                        .months = static_cast<int32_t>(between(INT32_MIN, INT32_MAX))});
      case Kind::date:
      case Kind::timestamp:
      case Kind::instant:
        if (random_() % 10 == 0) return column.set(row, random_() % 2 == 0 ? kInfinity : kMinusInfinity);
        return column.set(row, between(std::max(limits.min, kEarliestValid), limits.max));
      default:
        return column.set(row, between(INT64_MIN, INT64_MAX));
    }
  }

 private:
  std::string text(const Names& pieces) {
    std::string value;
    for (int64_t left = between(0, 30); left > 0; --left) value += pieces[random_() % pieces.size()];
    return value;
  }

  std::mt19937_64 random_;
};

class DuckBridge : public DuckTest {
 protected:
  Session session{Database::in_memory(Database::Reach::nothing, context), context};
};

TEST_F(DuckBridge, AnyValuesInAnySlicesComeBackTheSame) {
  const Schema fields =
      fields_of({Type::of(Kind::boolean), Type::integer(64), Type::of(Kind::float32), Type::of(Kind::float64),
                 Type::decimal(4, 1), Type::decimal(18, 18), Type::decimal(38, 7), Type::text(), Type::of(Kind::binary),
                 Type::of(Kind::uuid), Type::of(Kind::date), Type::of(Kind::time), Type::of(Kind::duration),
                 Type::of(Kind::interval), Type::of(Kind::timestamp), Type::of(Kind::instant)});
  for (uint64_t seed = 1; seed <= 12; ++seed) {
    SCOPED_TRACE(seed);
    RandomValues values(seed);
    Batch sent;
    sent.reset(fields, {.rows = static_cast<size_t>(values.between(1, 5000))});
    sent.rows = sent.capacity();
    for (size_t i = 0; i < fields.size(); ++i) {
      const int64_t nulls_in_ten = values.between(0, 10);
      for (size_t row = 0; row < sent.rows; ++row) {
        Column& column = sent.columns[i];
        values.between(0, 9) < nulls_in_ten ? column.set_null(row) : values.set(fields[i].type, column, row);
      }
    }
    StagingTable staging(session, fields);
    for (size_t begin = 0, end = 0; begin < sent.rows; begin = end) {
      end = values.between(static_cast<int64_t>(begin), static_cast<int64_t>(sent.rows));
      EXPECT_TRUE(unfit_values(fields, columns_of(sent), begin, end).empty());
      staging.add(columns_of(sent), begin, end);
    }

    Rows expected, actual;
    append_text(fields, sent, expected);
    session.start("SELECT " + select_list(fields) + " FROM (" + staging.select() + ")", fields);
    Batch received;
    for (bool more = true; more;) {
      received.reset(fields, {.rows = static_cast<size_t>(values.between(1, 3000))});
      more = session.read(received);
      EXPECT_TRUE(received.faults.empty());
      append_text(fields, received, actual);
    }
    ASSERT_EQ(actual.size(), expected.size());
    for (size_t row = 0; row < actual.size(); ++row) ASSERT_EQ(actual[row], expected[row]);
    staging.clear();
  }
}

TEST_F(DuckBridge, RowsPastTheMemoryAreReadInOrderByEachPass) {
  const Schema fields = fields_of({Type::integer(64), Type::text()});
  context.memory = size_t{8} << 20;
  Session small(Database::in_memory(Database::Reach::nothing, context), context);
  StagingTable staging(small, fields);
  Batch batch;
  for (int64_t number = 0; number < 200'000;) {
    for (batch.reset(fields, {.rows = 1000}); batch.rows < 1000; ++batch.rows, ++number) {
      batch.columns[0].set(batch.rows, number);
      number % 7 == 0 ? batch.columns[1].set_null(batch.rows)
                      : batch.columns[1].set_bytes(batch.rows, fmt::format("the text of {}", number));
    }
    staging.add(columns_of(batch), 0, batch.rows);
  }
  EXPECT_EQ(small.value(fmt::format("SELECT count(*) FROM ({0}) a JOIN ({0}) b ON a.f0 = b.p "
                                    "WHERE b.f1 IS NOT DISTINCT FROM if(a.p % 7 = 0, NULL, 'the text of ' || a.p)",
                                    staging.select("p"))),
            "200000");
}

TEST_F(DuckBridge, UsersCannotBorrowRows) {
  const StagingTable staging(session, fields_of({Type::text()}));
  EXPECT_THAT(error_of([this] { session.execute("FROM _penstock_lent_rows(1, 0)"); }).what(), HasSubstr("own use"));
}

// A round trip would hide a mistake made in both directions.
TEST_F(DuckBridge, ValuesMeanTheSameInDuckDb) {
  const Schema fields = fields_of({Type::of(Kind::date), Type::of(Kind::timestamp), Type::of(Kind::instant),
                                   Type::of(Kind::uuid), Type::decimal(9, 2), Type::of(Kind::duration)});
  const Rows rows = {{"1969-12-31", "2024-02-29 01:02:03.000004", "1988-07-15 00:00:00+00",
                      "f0e1d2c3-b4a5-4687-8899-aabbccddeeff", "-0.10", "-700:10:05.5"},
                     {"infinity", "-infinity", "infinity", "NULL", "NULL", "NULL"}};
  const Batch batch = batch_of(fields, rows);
  StagingTable staging(session, fields);
  staging.add(columns_of(batch), 0, batch.rows);
  Rows printed;
  for (const TextRow& row : session.query("SELECT CAST(COLUMNS(*) AS VARCHAR) FROM (" + staging.select() + ")")) {
    printed.emplace_back();
    for (const auto& value : row) printed.back().push_back(value.value_or("NULL"));
  }
  EXPECT_EQ(printed, rows);
}

TEST_F(DuckBridge, ValuesThatDuckDbCannotHoldAreFaults) {
  const Schema fields =
      fields_of({Type::decimal(5, 2), Type::of(Kind::timestamp), Type::of(Kind::date), Type::of(Kind::interval)});
  Batch batch =
      batch_of(fields, {{"1", "2000-01-01", "2000-01-01", "1 day"}, {"NaN", "294276-01-01", "NULL", "infinity"}});
  batch.columns[2].reset(Layout::word, 2);
  batch.columns[2].set<int64_t>(0, 0);
  batch.columns[2].set(1, kZeroDate);
  const std::vector<Fault> faults = unfit_values(fields, columns_of(batch), 0, 2);
  ASSERT_EQ(faults.size(), fields.size());
  for (size_t i = 0; i < faults.size(); ++i) {
    EXPECT_EQ(faults[i].row, 1);
    EXPECT_EQ(faults[i].column, fields[i].name);
  }
}

TEST_F(DuckBridge, TimestampBeforeOurRangeIsAFault) {
  const Schema fields = fields_of({Type::of(Kind::timestamp)});
  Batch batch;
  batch.reset(fields, {.rows = 2});
  session.start("SELECT min(timestamp) FROM test_all_types()", fields);
  session.read(batch);
  ASSERT_EQ(batch.faults.size(), 1);
  EXPECT_TRUE(batch.columns[0].is_null(0));
}

TEST_F(DuckBridge, FilterComparesLongNumbersAsNumbers) {
  const Schema fields = fields_of({Type::of(Kind::number)});
  Batch batch = batch_of(fields, {{"10"}, {"9.50"}, {"NULL"}, {"100.1"}});
  RowFilter filter(fields, "F0 > 9.5 -- comment", context);
  EXPECT_THAT(filter.select(columns_of(batch), batch.rows, batch.faults), ElementsAre(0, 3));
  EXPECT_THAT(filter.select(columns_of(batch), 2, batch.faults), ElementsAre(0));
}

TEST_F(DuckBridge, FilterCannotReadFiles) {
  const std::string condition = "EXISTS (FROM glob('" + folder.string() + "/*'))";
  const Error error = error_of([&] {
    const Schema fields = fields_of({Type::text()});
    Batch batch = batch_of(fields, {{"a"}});
    RowFilter(fields, condition, context).select(columns_of(batch), 1, batch.faults);
  });
  EXPECT_THAT(error.what(), HasSubstr("disabled"));
}

TEST_F(DuckBridge, InterruptionStopsALongQuery) {
  const std::jthread stopper([this] {
    std::this_thread::sleep_for(std::chrono::milliseconds(200));
    watchdog.interrupt();
  });
  EXPECT_EQ(error_of([this] { session.execute("SELECT sum(hash(range)) FROM range(1000000000000)"); }).kind(),
            ErrorKind::cancelled);
}

}  // namespace
}  // namespace penstock::duckdb
