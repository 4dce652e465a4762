#pragma once

#include <array>

#include "stream/state.h"
#include "transforms/aggregate_parts.h"

namespace penstock::stream {

// A sum of doubles from which a value can be taken again without a trace: it is kept as parts that do not overlap,
// and rounded only when it is read.
class ExactSum {
 public:
  void add(double value, int sign);
  [[nodiscard]] double value() const;

  void save(Buffer& out) const;
  std::string_view load_from(std::string_view bytes);  // returns the rest

 private:
  std::vector<double> parts_;        // smallest first
  std::array<int64_t, 3> others_{};  // how many NaNs, infinities and negative infinities
};

// What one group knows about one part of an aggregate.
struct Tally {
  int64_t count = 0;  // of values, or of distinct values
  Int128 sum = 0;
  ExactSum float_sum;
  State::Entry extreme;   // as a key that sorts first, and packed; empty if there is none
  bool is_stale = false;  // the extreme has been taken out
};

// Works out one part of an aggregate for any group. Its values, where it needs them all, lie under the group's key.
class Accumulator {
 public:
  // Throws if the function cannot be kept current for that type.
  Accumulator(const transforms::AggregatePart& part, const Schema& input, const std::string& step);

  [[nodiscard]] const Field& result() const { return result_; }
  void add(State& state, const std::string& group, Tally& tally, const Batch& batch, size_t row, int sign);
  void settle(State& state, const std::string& group, Tally& tally) const;  // before the tally is read or saved
  void put(const Tally& tally, Batch& batch, size_t column, size_t row) const;

  void save(const Tally& tally, Buffer& out) const;
  std::string_view load_from(std::string_view bytes, Tally& tally) const;  // returns the rest

 private:
  [[nodiscard]] bool is_float() const { return kind_ == Kind::float32 || kind_ == Kind::float64; }
  [[nodiscard]] bool is_extreme() const { return function_ == Function::min || function_ == Function::max; }
  void add_to_sum(Tally& tally, const Column& column, size_t row, int sign) const;

  using Function = transforms::AggregatePart::Function;
  Function function_;
  bool is_distinct_;
  size_t column_;
  Kind kind_;
  Field result_;
  std::string prefix_;
  Buffer packed_, scratch_;
};

}  // namespace penstock::stream
