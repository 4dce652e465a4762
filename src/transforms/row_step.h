#pragma once

#include <memory>
#include <utility>

#include "core/transform.h"

namespace penstock::transforms {

// A step whose threads each make an Operator from one Plan, which none of them changes.
template <typename Operator, typename Plan>
std::shared_ptr<const RowTransform> row_step(Table shape, Plan plan) {
  struct Step : RowTransform {
    Step(Table step_shape, Plan step_plan) : output(std::move(step_shape)), shared(std::move(step_plan)) {}
    [[nodiscard]] const Table& shape() const override { return output; }
    [[nodiscard]] std::unique_ptr<RowOperator> open() const override { return std::make_unique<Operator>(shared); }

    Table output;
    Plan shared;
  };
  return std::make_shared<Step>(std::move(shape), std::move(plan));
}

}  // namespace penstock::transforms
