#pragma once

#include "connectors/milvus/schema.h"
#include "core/batch.h"

namespace penstock::milvus {

// Those of some fields that a collection has no field for. It keeps them in one JSON object a row, without the NULLs.
class DynamicFields {
 public:
  DynamicFields(const Collection& collection, const Schema& fields);

  [[nodiscard]] bool empty() const { return columns_.empty(); }

  // Appends the object for a row of those fields.
  void pack(const Batch& batch, size_t row, Buffer& out) const;
  // Adds to the object that ends `out` the members of `other` that are none of these fields.
  void add_others(std::string_view other, Buffer& out) const;
  // Sets these fields in the next row of the batch.
  void unpack(std::string_view object, Batch& batch) const;

 private:
  Schema fields_;
  std::vector<size_t> columns_;
};

}  // namespace penstock::milvus
