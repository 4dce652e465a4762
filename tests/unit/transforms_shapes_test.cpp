#include <gtest/gtest.h>

#include "transforms/shapes.h"
#include "transforms/steps.h"

namespace penstock::transforms {
namespace {

std::string common(const Type& a, const Type& b) {
  const auto type = common_type(a, b);
  EXPECT_EQ(type, common_type(b, a));
  return type ? to_string(*type) : "none";
}

TEST(CommonType, HoldsBothExactly) {
  EXPECT_EQ(common(Type::integer(8), Type::integer(8, true)), "int16");
  EXPECT_EQ(common(Type::integer(32, true), Type::integer(24)), "int64");
  EXPECT_EQ(common(Type::integer(64), Type::integer(64, true)), "decimal(20,0)");
  EXPECT_EQ(common(Type::integer(64), Type::decimal(5, 2)), "decimal(21,2)");
  EXPECT_EQ(common(Type::decimal(38, 0), Type::decimal(38, 20)), "decimal(58,20)");
  EXPECT_EQ(common(Type::of(Kind::number), Type::integer(8)), "numeric");
  EXPECT_EQ(common(Type::integer(32), Type::of(Kind::float32)), "double");
  EXPECT_EQ(common(Type::text(3), Type::text(9)), "varchar(9)");
  EXPECT_EQ(common(Type::text(3), Type::of(Kind::json)), "text");
  EXPECT_EQ(common(Type::of(Kind::date), Type::temporal(Kind::timestamp, 3)), "timestamp(3)");
}

TEST(CommonType, IsMissingWhereAValueCouldChange) {
  EXPECT_EQ(common(Type::integer(64), Type::of(Kind::float64)), "none");
  EXPECT_EQ(common(Type::decimal(5, 2), Type::of(Kind::float64)), "none");
  EXPECT_EQ(common(Type::integer(32), Type::text()), "none");
  EXPECT_EQ(common(Type::of(Kind::timestamp), Type::of(Kind::instant)), "none");
}

TEST(RowSteps, KeepEachChangeWithItsRow) {
  Watchdog watchdog(std::chrono::seconds(5));
  const SessionContext context{.watchdog = watchdog};
  Workspace workspace(context);
  const Table input{.fields = {{.name = "n", .type = Type::integer(64)}}};
  Batch batch;
  batch.reset(input.fields, {.rows = 4});
  for (; batch.rows < 4; ++batch.rows) batch.columns[0].set(batch.rows, batch.rows);
  batch.changes = {Change::insert, Change::before_update, Change::after_update, Change::remove};

  const RowStep route = make_row_step(RouteStep{"n % 2 = 0"}, input, workspace);
  route->open()->apply(batch);
  make_route_exit(route->shape(), false)->open()->apply(batch);

  EXPECT_EQ(batch.changes, (std::vector{Change::before_update, Change::remove}));
  EXPECT_EQ(batch.columns.size(), 1);
  EXPECT_EQ(batch.columns[0].get<int64_t>(1), 3);
}

}  // namespace
}  // namespace penstock::transforms
