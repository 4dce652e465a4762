#include <gtest/gtest.h>

#include "connectors/mysql/json_numbers.h"
#include "core/error.h"
#include "core/json_check.h"
#include "random_values.h"

namespace penstock {
namespace {

// That the server reads these right is tested against the server.
TEST(Json, NearlyEveryDoubleHasASpellingForMysql) {
  RandomValues random(8);
  Column column;
  column.reset(Layout::word, 1);
  int without = 0;
  for (int i = 0; i < 100'000; ++i) {
    random.set(Type::of(Kind::float64), column, 0);
    if (i % 2 == 0) column.set(0, static_cast<double>(random.any_size(64)) / 7e15);
    const std::string shortest = value_string(Type::of(Kind::float64), column, 0);
    std::string spelling;
    try {
      mysql::append_respelled_json(shortest, spelling);
    } catch (const Error&) {
      ++without;
    }
  }
  EXPECT_LT(without, 20);
}

TEST(Json, OnlyLongDoublesAreRespelled) {
  const std::string json = R"({"0.30000000000000004":[1.5,-7,18446744073709551615,"\"0.30000000000000004"]})";
  std::string sent;
  mysql::append_respelled_json(json, sent);
  EXPECT_EQ(sent, json);
}

TEST(Json, NumbersPast64BitsAreFound) {
  EXPECT_FALSE(has_wide_number(R"([18446744073709551615, 0.1, "18446744073709551617"])"));
  for (const char* json : {"[18446744073709551617]", "0.12345678901234567890123", R"({"a":1e400})"})
    EXPECT_TRUE(has_wide_number(json)) << json;
}

}  // namespace
}  // namespace penstock
