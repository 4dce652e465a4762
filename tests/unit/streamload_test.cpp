#include <gtest/gtest.h>

#include <map>

#include "connectors/streamload/addresses.h"
#include "connectors/streamload/layout.h"
#include "connectors/streamload/types.h"
#include "core/strings.h"
#include "pipeline/url.h"
#include "random_values.h"

namespace penstock::streamload {
namespace {

Schema columns(const Names& types) {
  Schema schema;
  for (const std::string& type : types) schema.push_back(field_from_catalog(type, type, kDoris));
  return schema;
}

TEST(StreamLoad, RowsReadBackAsTheyWereEncoded) {
  const Schema schema =
      columns({"tinyint(1)", "int(11)", "bigint(20)", "float", "double", "decimal(8, 1)", "decimal(9, 7)",
               "decimalv3(38, 8)", "date", "datetimev2(6)", "datetime(2)", "string"});
  RandomValues random(5);
  Batch batch = random.batch(schema, 3000);
  const int64_t first_day = days_from_civil({.year = 1, .month = 1, .day = 1});
  for (size_t i = 0; i < schema.size(); ++i) {
    const Field& field = schema[i];
    for (size_t row = 0; row < batch.rows && has_date(field.type.kind); ++row) {
      const bool is_day = field.type.kind == Kind::date;
      const int64_t value = random.between(first_day * (is_day ? 1 : kMicrosPerDay), field.limits.max);
      const auto unit = static_cast<int64_t>(is_day ? 1 : kPowersOfTen[6 - field.type.scale]);
      if (!batch.columns[i].is_null(row)) batch.columns[i].set(row, value / unit * unit);
    }
  }
  Rows rows;
  RowLayout layout = layout_for_rows({.table = {.fields = schema}, .fields = schema}, kDoris, false);
  ASSERT_EQ(layout.encoder.encode(batch, 0, batch.rows, rows), batch.rows);

  Batch read;
  read.reset(schema, {.rows = batch.rows});
  std::string_view rest = rows.body.tail().view();
  for (size_t row = 0; row < batch.rows; ++row) {
    std::string_view line = take_until(rest, kRowEnd);
    for (size_t i = 0; i < schema.size(); ++i) {
      const std::string_view text = take_until(line, kFieldEnd);
      if (text == kNull) {
        read.columns[i].set_null(row);
      } else {
        ASSERT_EQ(parser_for(schema[i].type.kind)(schema[i].type, literal_text(text), read.columns[i], row), nullptr);
      }
      ASSERT_EQ(stored_form(read.columns[i], row), stored_form(batch.columns[i], row)) << text;
    }
  }
  EXPECT_EQ(rest, "");
}

TEST(StreamLoad, SharesHoldTheLastRowOfEachKeyOnce) {
  RandomValues random(6);
  Rows rows;
  std::map<std::string, std::string> expected, found;
  for (; rows.count < 2000; ++rows.count) {
    const std::string key = std::to_string(random.between(0, 30)) + kFieldEnd + std::to_string(random.between(0, 30));
    expected[key] = std::to_string(rows.count);
    rows.body.tail().append(key + kFieldEnd + expected[key] + kRowEnd);
  }
  const std::vector<Rows> shares = last_of_each_key(rows, 2, 4);
  EXPECT_GT(shares.size(), 1);
  for (const Rows& share : shares) {
    for (std::string_view rest = share.body.tail().view(); !rest.empty();) {
      const std::string_view line = take_until(rest, kRowEnd);
      const size_t last = line.rfind(kFieldEnd);
      EXPECT_TRUE(found.emplace(line.substr(0, last), line.substr(last + 1)).second);
    }
  }
  EXPECT_EQ(found, expected);
}

TEST(StreamLoad, CatalogTypesOfBothProducts) {
  const auto type = [](const char* spelled, const Product& product) {
    return field_from_catalog("c", spelled, product).type;
  };
  EXPECT_EQ(type("bigint(20) unsigned", kStarRocks), type("largeint", kDoris));
  EXPECT_EQ(type("DECIMAL64(10,2)", kStarRocks), Type::decimal(10, 2));
  EXPECT_EQ(type("datetime", kStarRocks), Type::temporal(Kind::timestamp, 6));
  EXPECT_EQ(type("datetime", kDoris), Type::temporal(Kind::timestamp, 0));
  EXPECT_EQ(type("datev2", kDoris).kind, Kind::date);
  EXPECT_EQ(type("array<decimal(10, 2)>", kStarRocks).kind, Kind::json);
}

TEST(StreamLoad, OtherHostsOfALocalFrontendNeedTlsUnlessTheUrlSaysOtherwise) {
  const auto modes = [](const std::string& options) {
    const Endpoint endpoint = parse_url("doris://etl@localhost/db?frontends=fe2.invalid" + options, ".");
    return std::vector{http_frontends(endpoint)[0].ssl_mode, http_frontends(endpoint)[1].ssl_mode,
                       sql_frontends(endpoint)[1].ssl_mode};
  };
  using enum SslMode;
  EXPECT_EQ(modes(""), std::vector({disable, verify_full, verify_full}));
  EXPECT_EQ(modes("&sslmode=disable"), std::vector({disable, disable, disable}));
  EXPECT_EQ(modes("&http_sslmode=disable"), std::vector({disable, disable, verify_full}));
}

}  // namespace
}  // namespace penstock::streamload
