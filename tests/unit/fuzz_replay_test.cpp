// Keeps the fuzz targets working without libFuzzer: each gets its seeds, and the same mutations of them in every run.
#include <gtest/gtest.h>

#include <random>

#include "../fuzz/target.h"

namespace penstock::fuzz {
namespace {

constexpr size_t kMutations = 600, kSlowMutations = 15;

std::string mutated(const Names& seeds, std::mt19937& random) {
  std::string bytes = seeds[random() % seeds.size()];
  for (size_t edits = 1 + random() % 3; edits > 0 && !bytes.empty(); --edits) {
    const size_t at = random() % bytes.size();
    const std::string& other = seeds[random() % seeds.size()];
    const std::string pieces[] = {"", std::string(1, static_cast<char>(random())), std::string(20, '9'),
                                  other.substr(random() % other.size()).substr(0, 12)};
    const size_t lengths[] = {0, 1, 1, 4, std::string::npos};
    const size_t length = lengths[random() % std::size(lengths)];
    bytes.replace(at, length, pieces[random() % std::size(pieces)]);
  }
  return bytes;
}

class Replay : public testing::TestWithParam<size_t> {};

TEST_P(Replay, SeedsAreTakenAndTheirMutationsSurvived) {
  const Target& target = all_targets()[GetParam()];
  ASSERT_FALSE(target.seeds.empty());
  for (const std::string& seed : target.seeds)
    EXPECT_NO_THROW(target.read(Input(seed))) << testing::PrintToString(seed);
  std::mt19937 random(static_cast<unsigned>(target.seeds.size()));
  for (size_t left = target.is_slow ? kSlowMutations : kMutations; left > 0; --left) {
    const std::string bytes = mutated(target.seeds, random);
    ASSERT_NO_THROW(accepts(target, bytes)) << testing::PrintToString(bytes);
  }
}

INSTANTIATE_TEST_SUITE_P(Fuzz, Replay, testing::Range<size_t>(0, all_targets().size()),
                         [](const auto& each) { return std::string(all_targets()[each.param].name); });

}  // namespace
}  // namespace penstock::fuzz
