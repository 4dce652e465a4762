#include <gtest/gtest.h>

#include <charconv>

#include "core/json_check.h"
#include "random_values.h"

namespace penstock {
namespace {

TEST(JsonCheck, EveryDoubleHasASpellingThatReadsBackTheSame) {
  RandomValues random(8);
  Column column;
  column.reset(Layout::word, 1);
  for (int i = 0; i < 100'000; ++i) {
    random.set(Type::of(Kind::float64), column, 0);
    if (i % 2 == 0) column.set(0, static_cast<double>(random.any_size(64)) / 7e15);
    const std::string shortest = value_string(Type::of(Kind::float64), column, 0);
    const auto spelling = spelling_for_mysql(shortest);
    ASSERT_TRUE(spelling) << shortest;
    double read = 0;
    std::from_chars(spelling->data(), spelling->data() + spelling->size(), read);
    ASSERT_EQ(read, column.get<double>(0)) << *spelling;
  }
}

TEST(JsonCheck, NumbersPast64BitsHaveNone) {
  EXPECT_EQ(spelling_for_mysql("18446744073709551615"), "18446744073709551615");
  EXPECT_EQ(spelling_for_mysql("18446744073709551617"), std::nullopt);
  EXPECT_EQ(spelling_for_mysql("0.12345678901234567890123"), std::nullopt);
  EXPECT_EQ(spelling_for_mysql("1e400"), std::nullopt);
}

}  // namespace
}  // namespace penstock
