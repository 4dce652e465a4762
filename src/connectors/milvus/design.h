#pragma once

#include "connectors/milvus/schema.h"
#include "core/create_options.h"

namespace penstock::milvus {

struct Index {
  std::string field;
  Properties parameters;
};

struct Design {
  Collection collection;
  std::vector<Index> indexes;  // one for each vector field, as Milvus loads no collection without
  size_t shards = 0;
  Properties properties;

  [[nodiscard]] std::string text() const;  // for people
};

// The collection that holds the rows of `model`. Throws if the options leave something undecided.
Design design_collection(const Table& model, const CreateOptions& options, Version server);

}  // namespace penstock::milvus
