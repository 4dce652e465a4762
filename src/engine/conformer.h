#pragma once

#include "core/time_zone.h"
#include "engine/mapping.h"

namespace penstock {

// Turns input rows into the columns of a target, in values that fit them exactly. One for each thread.
class Conformer {
 public:
  Conformer(const Table& input, const Binding& binding, const OutputStep& output);

  // Moves the rows to written(), leaving `batch` fit only for reset(). Bad rows are handled as in RowOperator.
  void apply(Batch& batch);
  Batch& written() { return written_; }

 private:
  // Puts the values in scratch_ as the output's policies want them. False if none applies.
  bool clean(size_t column, const Column& values, size_t rows);
  void convert(size_t column, const Column& values, Batch& batch);

  const Table& input_;
  const Binding& binding_;
  const OutputStep& output_;
  std::vector<bool> moves_;  // whether a column can pass as it is
  std::optional<TimeZone> zone_;
  Column scratch_, wall_times_;
  Batch written_;
};

}  // namespace penstock
