#include <gtest/gtest.h>

#include <cmath>
#include <random>

#include "core/error.h"
#include "pipeline_support.h"
#include "stream/accumulator.h"
#include "stream/state.h"

namespace penstock::stream {
namespace {

using Model = std::map<std::string, std::string>;

class StreamState : public testing::Test {
 protected:
  void TearDown() override { remove_all(folder); }

  const std::filesystem::path folder = std::filesystem::path(testing::TempDir()) / ("state" + std::to_string(getpid()));
};

Model all_under(State& state, const std::string& prefix) {
  Model found;
  state.for_each(prefix, [&](const State::Entry& entry) { found.emplace(entry.key, entry.value); });
  return found;
}

// The budget is so small that most windows spill.
TEST_F(StreamState, HoldsWhatAMapWouldThroughCommitsRollBacksAndRestarts) {
  constexpr size_t kMemory = 30'000;
  std::mt19937 random = seeded(1);
  std::optional<State> state(std::in_place, folder, kMemory);
  Model committed, current;
  for (int step = 0; step < 6000; ++step) {
    const std::string prefix = random() % 2 == 0 ? "sa" : "s\xFF", key = prefix + std::to_string(random() % 60);
    const auto action = random() % 400;
    if (action < 200) {
      state->put(key, current[key] = std::string(random() % 40, 'v'));
    } else if (action < 300) {
      current.erase(key);
      state->erase(key);
    } else if (action < 380) {
      ASSERT_EQ(state->get(key), current.contains(key) ? std::optional(current[key]) : std::nullopt);
    } else if (action < 396) {
      ASSERT_EQ(all_under(*state, prefix), Model(current.lower_bound(prefix), current.lower_bound(prefix + "a")));
    } else if (action < 398) {
      state->commit();
      committed = current;
    } else {
      action == 398 ? state->roll_back() : void(state.emplace(folder, kMemory));
      current = committed;
    }
  }
}

TEST_F(StreamState, NotesLastUntilTheWindowCommits) {
  std::optional<State> state(std::in_place, folder, size_t{1} << 20);
  state->note(std::vector<State::Entry>{{"key", "value"}});
  state.emplace(folder, size_t{1} << 20);
  EXPECT_EQ(state->recall("key"), "value");
  state->commit();
  EXPECT_EQ(state->recall("key"), "value");
  state->end_window();
  EXPECT_EQ(state->recall("key"), std::nullopt);
}

template <typename T>
void expect_keys_in_order(Kind kind, const std::vector<T>& ascending) {
  Column column;
  column.reset(layout_of(kind), ascending.size());
  std::string last;
  for (size_t row = 0; row < ascending.size(); ++row) {
    if constexpr (std::is_same_v<T, std::string>) {
      column.set_bytes(row, ascending[row]);
    } else {
      column.set(row, ascending[row]);
    }
    std::string key;
    append_ordered(kind, column, row, key);
    EXPECT_LT(last, key) << row;
    EXPECT_TRUE(last.empty() || !key.starts_with(last)) << row;
    last = key;
  }
}

TEST(StreamKeys, SortAsTheirValuesDo) {
  using namespace std::string_literals;
  expect_keys_in_order<int64_t>(Kind::integer, {INT64_MIN, -256, -1, 0, 255, 256, INT64_MAX});
  expect_keys_in_order<Int128>(Kind::decimal, {-(Int128{1} << 100), -1, 0, Int128{1} << 63, Int128{1} << 64});
  expect_keys_in_order<double>(Kind::float64, {-HUGE_VAL, -1.5, -1e-300, 0, 1e-300, 2, HUGE_VAL, std::nan("")});
  expect_keys_in_order<std::string>(Kind::binary, {"", "\0"s, "\0\0"s, "\0\xFF"s, "a", "a\0"s, "ab", "\xFF"});
}

TEST(ExactSum, ForgetsWhatIsTakenOut) {
  std::mt19937 random = seeded(1);
  std::vector<double> values = {HUGE_VAL, std::nan("")};
  while (values.size() < 500)
    values.push_back(std::ldexp(static_cast<int32_t>(random()), static_cast<int>(random() % 400) - 200));
  ExactSum sum;
  sum.add(0.1, 1);
  for (const double value : values) sum.add(value, 1);
  EXPECT_TRUE(std::isnan(sum.value()));
  std::ranges::shuffle(values, random);
  for (const double value : values) sum.add(value, -1);
  EXPECT_EQ(sum.value(), 0.1);
}

}  // namespace
}  // namespace penstock::stream
