#include <gtest/gtest.h>

#include <algorithm>
#include <set>

#include "change_log_support.h"
#include "connectors/binlog/decoder.h"
#include "core/strings.h"
#include "random_values.h"

namespace penstock::binlog {
namespace {

Statement statement_of(std::string_view sql, Spelling spelling = {.sql_mode = Spelling::kStrict, .space = "db"}) {
  Tokens tokens(sql, std::move(spelling));
  return read_statement(tokens);
}

TableLayout layout_of(std::string_view create) { return TableLayout().after(statement_of(create)).value(); }

std::string big(UInt128 value, size_t size) {
  std::string bytes;
  while (size-- > 0) bytes += static_cast<char>(value >> 8 * size);
  return bytes;
}

std::string little(uint64_t value, size_t size) {
  std::string bytes;
  append_little(bytes, value, size);
  return bytes;
}

std::string event(EventType type, const std::string& body) {
  return little(0, 4) + little(static_cast<uint8_t>(type), 5) + little(Event::kHeaderSize + body.size(), 4) +
         little(0, 6) + body;
}

std::string query(const std::string& sql) { return event(EventType::query, std::string(14, '\0') + sql); }

// The stored forms, written independently of the decoder.
std::string stored_decimal(Int128 unscaled, int precision, int scale) {
  constexpr size_t kSizes[] = {0, 1, 1, 2, 2, 3, 3, 4, 4, 4};
  std::string bytes;
  for (int left = precision; left > 0;) {
    const int digits = left > scale ? (left - scale - 1) % 9 + 1 : std::min(left, 9);
    left -= digits;
    bytes += big((unscaled < 0 ? -unscaled : unscaled) / kPowersOfTen[left] % kPowersOfTen[digits], kSizes[digits]);
  }
  for (char& byte : bytes) byte = static_cast<char>(unscaled < 0 ? ~byte : byte);
  bytes[0] = static_cast<char>(bytes[0] ^ 0x80);
  return bytes;
}

int64_t clock_bits(int64_t micros) {
  const int64_t seconds = micros / kMicrosPerSecond;
  return (seconds / 3600 << 12 | seconds / 60 % 60 << 6 | seconds % 60) << 24 | micros % kMicrosPerSecond;
}

std::string stored_time(int64_t micros) {
  return big((int64_t{1} << 47) + (micros < 0 ? -clock_bits(-micros) : clock_bits(micros)), 6);
}

std::string stored_datetime(int64_t timestamp) {
  const auto [date, micros] = split_timestamp(timestamp);
  return big(UInt128{1} << 63 | ((date.year * 13 + date.month) << 5 | date.day) << 41 | clock_bits(micros), 8);
}

class RandomRows : public testing::Test {
 protected:
  RandomRows() {
    for (const ColumnLayout& column : layout_.columns) followed_.fields.push_back(field_of(column));
    layouts_.set(followed_.table.name, layout_);
    expected_.reset(followed_.fields, {.rows = 1});
  }

  // The body of a row, whose values go to `expected_` as well.
  std::string random_row() {
    expected_.grow(1);
    std::string nulls(1, '\0'), values;
    auto add = [&, index = 0]<typename Value>(const Value& value, const std::string& stored) mutable {
      Column& column = expected_.columns[index];
      if (random_.between(0, 9) == 0) {
        nulls[0] = static_cast<char>(nulls[0] | 1 << index);
        column.set_null(expected_.rows);
      } else if constexpr (values += stored; std::is_same_v<Value, std::string>) {
        column.set_bytes(expected_.rows, value);
      } else {
        column.set(expected_.rows, value);
      }
      ++index;
    };
    const int64_t medium = random_.any_size(24), time = random_.any_size(42);
    const int64_t timestamp = random_.between(-700'000 * kMicrosPerDay, 2'900'000 * kMicrosPerDay);
    const auto large = static_cast<uint64_t>(random_.any_size(64));
    const Int128 price = random_.digits(19), wide = random_.digits(38);
    const std::string text = random_.text();
    add(medium, little(medium, 3));
    add(Int128{large}, little(large, 8));
    add(price, stored_decimal(price, 19, 2));
    add(wide, stored_decimal(wide, 38, 27));
    add(time, stored_time(time));
    add(timestamp, stored_datetime(timestamp));
    add(text, little(text.size(), 2) + text);
    ++expected_.rows;
    return nulls + values;
  }

  void decode(const std::string& rows, Batch& batch) {
    const std::string types = *from_hex(
        "070908f6f613120f"
        "08"
        "1302261b0606a08c");
    Decoder decoder({&followed_, 1}, layouts_, {.gtids = GtidSet()}, false, server_);
    batch.reset(followed_.fields, {});
    for (const std::string& each :
         {query("BEGIN"), event(EventType::table_map, little(5, 8) + std::string("\2db\0\1t\0", 7) + types),
          event(EventType::write_rows, little(5, 8) + little(2, 2) + "\x07\x7F" + rows), event(EventType::xid, "")}) {
      decoder.take(each);
      while (decoder.next({&batch, 1})) {
      }
    }
  }

  RandomValues random_{7};
  const TableLayout layout_ = layout_of(
      "CREATE TABLE t (a MEDIUMINT, b BIGINT UNSIGNED, c DECIMAL(19,2), d DECIMAL(38,27), e TIME(6), f DATETIME(6), "
      "g VARCHAR(9000)) CHARSET utf8mb4");
  Followed followed_{.table = {.name = {"db", "t"}}};
  Layouts layouts_{{&followed_, 1}, false};
  NoMysqlServer server_;
  Batch expected_;
};

TEST_F(RandomRows, DecodeToWhatWasEncoded) {
  std::string rows;
  while (expected_.rows < 6000) rows += random_row();
  Batch decoded;
  decode(rows, decoded);
  ASSERT_EQ(decoded.rows, expected_.rows);
  for (size_t i = 0; i < followed_.fields.size(); ++i) {
    for (size_t row = 0; row < decoded.rows; ++row) {
      ASSERT_EQ(stored_form(decoded.columns[i], row), stored_form(expected_.columns[i], row))
          << display_value(followed_.fields[i].type, expected_.columns[i], row);
    }
  }
}

TEST_F(RandomRows, AreRefusedIfCutShort) {
  for (int i = 0; i < 200; ++i) {
    const std::string row = random_row();
    Batch decoded;
    EXPECT_THROW(decode(row.substr(0, random_.between(1, std::ssize(row) - 1)), decoded), Error);
  }
}

TEST(BinlogEvent, IsRefusedIfItsChecksumDiffers) {
  std::string bytes = *from_hex("00f1536510010000001f000000f401000000002a00000000000000e12b17a3");
  EXPECT_NO_THROW(Event::read(bytes, true).verify());
  ++bytes[Event::kHeaderSize];
  EXPECT_THROW(Event::read(bytes, true).verify(), Error);
}

TEST(GtidSet, HoldsWhatWasAddedInAnyOrder) {
  RandomValues random(8);
  const std::string uuid = "3e11fa47-71ca-11e1-9e33-c80aa9429562";
  for (int round = 0; round < 50; ++round) {
    GtidSet set;
    std::set<int64_t> added;
    for (int i = 0; i < round; ++i)
      set.add({.source = *from_hex("3e11fa4771ca11e19e33c80aa9429562") + "tag",
               .number = static_cast<uint64_t>(*added.insert(random.between(1, 30)).first)});
    set = GtidSet::parse(set.text()).value();
    for (int64_t first = 1; first <= 30; ++first) {
      const auto pair = GtidSet::parse(fmt::format("{}:TAG:{}-{}", uuid, first, first + 1)).value();
      EXPECT_EQ(set.contains(pair), added.contains(first) && added.contains(first + 1));
    }
  }
  EXPECT_EQ(Position::parse(uuid + ":7:1-3:4,\n" + uuid + ":a:2").text(), uuid + ":1-4:7:a:2");
  EXPECT_TRUE(Position::parse("binlog.1000000:4").has_reached(Position::parse("binlog.999999:157")));
}

TEST(HeldEvents, RollBackAcrossTheirFile) {
  RandomValues random(9);
  HeldEvents held;
  std::vector<std::string> expected;
  std::vector<std::pair<HeldEvents::Savepoint, size_t>> savepoints;
  for (int step = 0; step < 400; ++step) {
    if (const int64_t action = random.between(0, 19); action < 2) {
      savepoints.emplace_back(held.savepoint(), expected.size());
    } else if (action == 2 && !savepoints.empty()) {
      held.roll_back_to(savepoints.back().first);
      expected.resize(savepoints.back().second);
      savepoints.pop_back();
    } else {
      held.add({.type = EventType::query,
                .body = expected.emplace_back(random.between(0, 600'000), static_cast<char>(step))});
    }
  }
  for (const std::string& body : expected) ASSERT_TRUE(held.next().value().body == body);
  EXPECT_FALSE(held.next());
}

TEST(BinlogStatement, AltersALayoutAsTheServerDoes) {
  const TableLayout before = layout_of("CREATE TABLE t (a INT KEY, b CHAR, KEY `c` (b)) COLLATE=latin1_bin");
  const std::pair<const char*, const char*> cases[] = {
      {"ADD period INT1 ZEROFILL FIRST, ADD PERIOD FOR p (a, b)",
       "`period` tinyint unsigned, `a` int, `b` char(1) CHARSET latin1"},
      {"CHANGE a b INT, CHANGE b a NATIONAL CHAR VARYING(3) FIRST", "`a` varchar(3) CHARSET utf8mb3, `b` int"},
      {"MODIFY b TEXT(70000) CHARSET binary NOT NULL", "`a` int, `b` mediumblob NOT NULL"},
      {"ADD c SET('it''s ', \"\\n\", 0x41), DEFAULT CHARSET = gbk, DROP b",
       "`a` int, `c` set('it''s','\n','A') CHARSET gbk"},
      {"ADD IF NOT EXISTS b INT, DROP IF EXISTS z, CONVERT TO CHARACTER SET utf8",
       "`a` int, `b` char(1) CHARSET utf8mb3"},
      {"DROP b, ADD c FLOAT(30) DEFAULT (1 + (2)) PARTITION BY KEY (c)", "`a` int, `c` double"}};
  for (const auto& [clauses, columns] : cases) {
    const std::string saved =
        before.after(statement_of(std::string("ALTER TABLE t ") + clauses)).value().create_statement({"db", "t"});
    EXPECT_EQ(saved.substr(0, saved.find(", PRIMARY KEY (`a`))")), std::string("CREATE TABLE `db`.`t` (") + columns);
    EXPECT_EQ(layout_of(saved).create_statement({"db", "t"}), saved);
  }
  EXPECT_FALSE(before.after(statement_of("ALTER TABLE t DROP z")));
}

TEST(BinlogStatement, NamesTheTableThatItWrites) {
  for (const char* sql : {"insert ignore t select * from u", "REPLACE DELAYED INTO `db` . `t` VALUES (1)",
                          "WITH x AS (SELECT 1) DELETE y FROM u, db.t AS y", "LOAD DATA INFILE 'TABLE u' INTO TABLE t",
                          "SET STATEMENT a = 1 FOR UPDATE (u JOIN t) SET v = 1"}) {
    const Statement statement = statement_of(sql);
    EXPECT_EQ(statement.kind, Statement::Kind::write) << sql;
    EXPECT_TRUE(std::ranges::contains(statement.tables, TableName{"db", "t"})) << sql;
  }
}

}  // namespace
}  // namespace penstock::binlog
