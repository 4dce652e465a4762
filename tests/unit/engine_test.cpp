#include <gtest/gtest.h>

#include <map>

#include "engine/job.h"
#include "engine/partitions.h"
#include "engine/records.h"
#include "random_values.h"

namespace penstock {
namespace {

TEST(Partitions, BringsEveryKeyTogetherInOrderAfterSpilling) {
  RandomValues random(6);
  Partitions partitions;
  std::map<std::string, Names> expected, found;
  for (int i = 0; i < 40'000; ++i) {
    const std::string key = std::to_string(random.between(0, 9000));
    const std::string value = std::to_string(i) + std::string(random.between(0, 1500), 'x');
    partitions.add(key, value);
    expected[key].push_back(value);
  }
  partitions.for_each_key([&](std::span<const Partitions::Record> records) {
    const auto [entry, is_new] = found.try_emplace(std::string(records.front().key));
    EXPECT_TRUE(is_new);
    for (const Partitions::Record& record : records) entry->second.emplace_back(record.value);
  });
  EXPECT_TRUE(found == expected);
}

// If one of these has to change, an unfinished run of an earlier release can no longer be resumed.
TEST(StoredFormat, VersionOneStillOpens) {
  const Commit commit =
      Commit::decode(R"({"created_table":false,"rows_read":3,"rows_written":2,"run":"ab","witness":{"id":"7"}})");
  EXPECT_EQ(std::tie(commit.run, commit.rows_read, commit.rows_written, commit.witness.at("id")),
            std::tuple("ab", 3, 2, "7"));

  const std::string plan =
      R"([{"by":"key","key":["id"],"lower":["\u00e9"],"upper":[]},{"by":"null_key","key":["id"],"lower":[],"upper":[]}])";
  EXPECT_EQ(decode_splits(plan).at(0).lower, Names{"é"});
  EXPECT_EQ(encode_splits(decode_splits(plan)), plan);

  const Endpoint shop = {.system = "mysql", .host = "db", .port = 3306, .database = "shop"};
  const Pipeline pipeline = {.steps = {{.name = "in", .options = InputStep{.endpoint = shop, .table = "t"}},
                                       {.name = "out", .from = {"in"}, .options = OutputStep{.endpoint = shop}}}};
  EXPECT_EQ(job_id(pipeline, pipeline.steps.back()), "1ecc50fcd512f7fd");
}

}  // namespace
}  // namespace penstock
