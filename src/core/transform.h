#pragma once

#include <memory>

#include "core/batch.h"
#include "core/mixing.h"
#include "core/types.h"

// What a transform provides. A step's `shape` is its output as a Table: the fields, an estimate of its size, and a key
// only if that still identifies a row.
namespace penstock {

// One thread's instance of a step that works row by row.
class RowOperator {
 public:
  virtual ~RowOperator() = default;
  // Turns the batch, which has rows and no faults, into the step's output, in place. If some rows are bad it instead
  // adds their faults and changes nothing else; the engine takes those rows out and calls again.
  virtual void apply(Batch& batch) = 0;
};

class RowTransform {
 public:
  virtual ~RowTransform() = default;
  [[nodiscard]] virtual const Table& shape() const = 0;
  [[nodiscard]] virtual std::unique_ptr<RowOperator> open() const = 0;  // may be called from several threads at once
};

// A step that needs all of its input before it yields a row. What does not fit in memory goes to disk.
class TableTransform {
 public:
  virtual ~TableTransform() = default;
  [[nodiscard]] virtual const Table& shape() const = 0;
  // Whether the rows of an input must come in the order that a single reader gives.
  [[nodiscard]] virtual bool needs_order() const { return false; }
  // Takes rows of one input; one call at a time, and input after input. Bad rows are handled as in RowOperator.
  virtual void add(size_t input, Batch& batch) = 0;
  // Once every row has been added: as Reader::read.
  virtual bool read(Batch& batch) = 0;

  Mixing mixing;
};

}  // namespace penstock
