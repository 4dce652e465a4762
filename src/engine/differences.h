#pragma once

#include <mutex>

#include "engine/output.h"
#include "engine/partitions.h"

namespace penstock {

// The rows that may differ between a pipeline and its target, gathered by key: lists the differences, and repairs them.
class Differences {
 public:
  enum class Side : char { expected, found };

  enum class Repeats : uint8_t { last_wins, are_set_aside, fail };  // what a run does with rows that share a key

  // `binding` is an upsert if the target has a key to compare by; otherwise whole rows are counted.
  Differences(const Binding& binding, Repeats repeats);

  void add(Side side, const Batch& rows, size_t row, uint64_t row_hash);  // thread-safe
  void list(Comparison& result, size_t most);
  void repair(Run& run, Output& output, const VerifyOptions& options, Comparison& result);

 private:
  using Kind = Comparison::Difference::Kind;
  // `expected` and `found` are packed rows, or empty.
  void for_each(const std::function<void(Kind, std::string_view expected, std::string_view found)>& visit);
  [[nodiscard]] Batch unpacked(std::string_view row) const;
  [[nodiscard]] std::string changes(const Batch& expected, const Batch& found) const;
  void delete_extra(Sink& sink);

  const Binding& binding_;
  Repeats repeats_;
  Table shape_;
  std::vector<size_t> all_columns_, key_columns_;
  std::mutex mutex_;
  Buffer key_, value_;
  Partitions rows_;
};

}  // namespace penstock
