#pragma once

#include "engine/input.h"
#include "stream/identity.h"
#include "stream/node.h"
#include "transforms/aggregate_parts.h"
#include "transforms/steps.h"

// The nodes between the tables and the targets.
namespace penstock::stream {

// The rows that enter a node.
struct Rows {
  std::string step;  // that the node belongs to
  Table shape;
  Identity identity;
};

// Passes on whatever comes, from any number of exits.
std::unique_ptr<Step> make_relay();

// The same for one input of a union, which it adds to Context::path.
std::unique_ptr<Step> make_union_inlet(const Context& context, size_t input);

// Applies a step of a batch pipeline to every row, old and new.
// While `has_old_rows` says no, a removal has little but its key, on which an expression may fail. It then passes with
// the fields of `output` that come from those of the input.
struct KeysAlone {
  std::function<bool()> has_old_rows;
  Identity output;
};
std::unique_ptr<Step> make_row_node(const Context& context, const Rows& input, transforms::RowStep transform,
                                    std::optional<KeysAlone> keys_alone);

// Takes the output of a route, and keeps the rows of one exit. While `has_old_rows` says no, every removal passes, as
// nothing tells where its row had gone.
std::unique_ptr<Step> make_condition(bool exit, std::function<bool()> has_old_rows);

// Turns each change into a new row: see history_shape.
std::unique_ptr<Step> make_history(const Context& context, const Table& input, const std::string& owner);

// For unioned tables: lets a row move from one to another, and notices when two keep the same key.
class ClashGuard : public Step {
 public:
  virtual void check(bool is_final) = 0;  // between windows; throws for a clash that has lasted, or if it is final
};
struct Guarded {
  std::string target;
  std::vector<size_t> key;
  bool has_one_table, has_all_rows;  // the latter unless an input starts without a first copy
};
std::unique_ptr<ClashGuard> make_clash_guard(const Context& context, const Rows& input, const Guarded& guarded);

using transforms::JoinLayout;
std::unique_ptr<Step> make_two_way_join(const Context& context, JoinLayout layout, const Rows& left, const Rows& right);
std::unique_ptr<Step> make_temporal_join(const Context& context, JoinLayout layout, const Rows& left, const Rows& right,
                                         std::chrono::milliseconds delay);
std::unique_ptr<Step> make_lookup_join(const Context& context, JoinLayout layout, const Rows& left, Input& right,
                                       std::chrono::milliseconds cache);

// Keeps the parts of an aggregate step current: its rows have the fields of `by`, then one for each part.
class Grouping : public Step {
 public:
  virtual void begin() = 0;  // gives the row that a step without `by` has from the start
  Table shape;
};
std::unique_ptr<Grouping> make_grouping(const Context& context, const Rows& input, const Names& by,
                                        std::span<const transforms::AggregatePart> parts);

// Converts the fields `sources` of `input` to those of `output`.
transforms::RowStep make_conversion(const Table& input, const Table& output, std::vector<size_t> sources);

}  // namespace penstock::stream
