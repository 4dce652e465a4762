#pragma once

#include <algorithm>
#include <memory>
#include <span>
#include <vector>

#include "core/transform.h"
#include "pipeline/transform_options.h"
#include "transforms/workspace.h"

// Each step, made from its options and the shape of its input. All throw ErrorKind::invalid if the two do not fit.
namespace penstock::transforms {

using RowStep = std::shared_ptr<const RowTransform>;

RowStep make_row_step(const FilterStep& options, const Table& input, Workspace& workspace);
RowStep make_row_step(const ComputeStep& options, const Table& input, Workspace& workspace);
RowStep make_row_step(const SelectStep& options, const Table& input, Workspace& workspace);
RowStep make_row_step(const MaskStep& options, const Table& input, Workspace& workspace);
RowStep make_row_step(const EncryptStep& options, const Table& input, Workspace& workspace);
RowStep make_row_step(const DecryptStep& options, const Table& input, Workspace& workspace);
// This one asks the service for the dimension.
RowStep make_row_step(const EmbedStep& options, const Table& input, Workspace& workspace);

// A route adds its verdict as a last field, so that the condition is worked out once. Each exit takes it off again.
RowStep make_row_step(const RouteStep& options, const Table& input, Workspace& workspace);
RowStep make_route_exit(const Table& routed, bool exit);

struct NamedShape {
  std::string name;  // of the step
  Table shape;
};

// In SQL and in the names of fields, the exit large.true is large_true.
inline NamedShape named_shape(std::string from, Table shape) {
  std::ranges::replace(from, '.', '_');
  return {std::move(from), std::move(shape)};
}

// For each input, the step that gives its rows the shape of the union.
std::vector<RowStep> make_union(std::span<const NamedShape> inputs);

using TableStep = std::unique_ptr<TableTransform>;

struct PassingJoin {
  RowStep step;             // for the left's rows
  size_t most_added_bytes;  // to one of them
};

class JoinTransform : public TableTransform {
 public:
  // Once the right side is in, and before the left: a way to do without gathering that, if there is one.
  virtual std::optional<PassingJoin> without_gathering() = 0;
};

TableStep make_table_step(const JoinStep& options, std::span<const NamedShape> inputs, Workspace& workspace);
TableStep make_table_step(const AggregateStep& options, std::span<const NamedShape> inputs, Workspace& workspace);
TableStep make_table_step(const DeduplicateStep& options, std::span<const NamedShape> inputs, Workspace& workspace);
TableStep make_table_step(const SqlStep& options, std::span<const NamedShape> inputs, Workspace& workspace);

}  // namespace penstock::transforms
