#pragma once

#include <span>
#include <vector>

#include "core/batch.h"

// Keys that DuckDB compares without knowing what they mean, so that it can take even those it has no type for: zero
// dates, NaN decimals, numbers of any length.
namespace penstock::transforms {

// One field of a key, as plain bits that are equal exactly when the values are.
class OpaqueKey {
 public:
  // Values of type `from` are compared as values of `as`, which holds them all.
  OpaqueKey(size_t column, Type from, Field as) : column_(column), from_(std::move(from)), as_(std::move(as)) {}

  [[nodiscard]] Field field(size_t number) const;  // for DuckDB; it has the layout of `as`
  // Both stay valid until the next call.
  const Column& convert(Batch& batch);  // the values, in the type of `as`
  const Column& bits(Batch& batch);

 private:
  size_t column_;
  Type from_;
  Field as_;
  Column converted_, trimmed_;
};

// A key for each of these fields, in its own type.
std::vector<OpaqueKey> opaque_keys(const Schema& fields, std::span<const size_t> columns);

}  // namespace penstock::transforms
