#pragma once

#include "pipeline/pipeline.h"

namespace penstock {

// Which input field goes to which column of a target.
struct Binding {
  WritePlan plan;
  std::vector<size_t> sources;  // for each of plan.fields
  Names unused;                 // input fields that the target has no column for
  // Rows as they are written, but under the input's names and with its key, for errors and rejects.
  Table written;
};

// Throws if the rows cannot be written as the step asks: an unknown name, a required column left out, no key.
Binding bind(const Table& input, const Table& target, const OutputStep& output);

// The table to create for those rows.
Table model_for(const Table& input, const TableName& name, const OutputStep& output);

}  // namespace penstock
