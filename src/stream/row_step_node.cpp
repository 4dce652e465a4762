// The node that applies a step of a batch pipeline to changes.
#include <algorithm>

#include "core/cast.h"
#include "engine/pump.h"
#include "stream/steps.h"

namespace penstock::stream {
namespace {

class RowNode : public Step {
 public:
  RowNode(const Context& context, Rows input, transforms::RowStep transform, std::optional<KeysAlone> keys_alone)
      : context_(context),
        input_(std::move(input)),
        transform_(std::move(transform)),
        keys_alone_(std::move(keys_alone)) {}

  void push(size_t /*input*/, Batch& batch) override {
    in_context(input_.step, "", [&] {
      if (!operator_) operator_ = transform_->open();
      const bool spares_removals = keys_alone_ && !keys_alone_->has_old_rows();
      if (spares_removals && std::ranges::any_of(batch.changes, is_removal))
        return apply_to_new_rows(batch, keys_alone_->output);
      apply_to_good_rows(batch, [&] { operator_->apply(batch); }, [&] { reject_changes(context_, place(), batch); });
    });
    exit.send(batch);
  }

 private:
  [[nodiscard]] Place place() const {
    return {.step = input_.step, .table = input_.shape.name.display(), .shape = input_.shape};
  }

  void apply_to_new_rows(Batch& batch, const Identity& output) {
    std::vector<uint32_t> places;  // in `batch`, of the rows of `added`
    for (uint32_t row = 0; row < batch.rows; ++row) {
      if (!is_removal(batch.changes[row])) places.push_back(row);
    }
    Batch added = batch;
    added.keep(places);
    const auto reject = [&] {
      const std::vector<uint32_t> good =
          good_rows(added, [&](const Fault& fault) { context_.attempt.run.rejects.add(place(), added, fault); });
      for (size_t i = 0; i < good.size(); ++i) places[i] = places[good[i]];
      added.keep(good);
    };
    apply_to_good_rows(added, [&] { operator_->apply(added); }, reject);

    const Batch carried = carry_over(batch, output);
    std::vector<Change> changes = std::move(batch.changes);
    batch.reset(transform_->shape().fields, {.rows = carried.rows});
    std::vector<uint32_t> kept;
    for (uint32_t row = 0, next = 0; row < carried.rows; ++row) {
      const bool is_added = next < added.rows && places[next] == row;
      is_added ? batch.append(added, next, next + 1) : batch.append(carried, row, row + 1);
      if (is_added || is_removal(changes[row])) kept.push_back(row);
      next += is_added ? 1 : 0;
    }
    batch.changes = std::move(changes);
    keep_changes(batch, kept);
  }

  // The output fields that hold a field of the input. The others are NULL.
  [[nodiscard]] Batch carry_over(const Batch& batch, const Identity& output) const {
    const Schema& fields = transform_->shape().fields;
    const std::vector<Identity::Lineage>& sources = input_.identity.fields;
    Batch carried;
    carried.reset(fields, {.rows = batch.rows});
    carried.rows = batch.rows;
    for (size_t i = 0; i < fields.size(); ++i) {
      // Copies of one field may have been cast to different types.
      const auto likeness = [&](size_t source) {
        const Field& field = input_.shape.fields[source];
        return std::tuple(sources[source].atoms == output.fields[i].atoms, field.type == fields[i].type,
                          field.name == fields[i].name);
      };
      const size_t source = std::ranges::max(std::views::iota(size_t{0}, sources.size()), {}, likeness);
      if (sources[source].atoms.empty() || sources[source].atoms != output.fields[i].atoms) {
        for (size_t row = 0; row < batch.rows; ++row) carried.columns[i].set_null(row);
      } else {
        cast_column(input_.shape.fields[source].type, batch.columns[source], batch.rows, fields[i], carried.columns[i],
                    carried.faults);
      }
    }
    return carried;
  }

  const Context& context_;
  Rows input_;
  transforms::RowStep transform_;
  std::optional<KeysAlone> keys_alone_;
  std::unique_ptr<RowOperator> operator_;
};

}  // namespace

std::unique_ptr<Step> make_row_node(const Context& context, const Rows& input, transforms::RowStep transform,
                                    std::optional<KeysAlone> keys_alone) {
  return std::make_unique<RowNode>(context, input, std::move(transform), std::move(keys_alone));
}

}  // namespace penstock::stream
