#pragma once

#include <mutex>

#include "engine/feed.h"
#include "engine/partitions.h"

namespace penstock {

// In an upsert of a union, two tables that hold the same key would silently overwrite each other. This notices.
class KeyClashCheck {
 public:
  explicit KeyClashCheck(const WritePlan& plan);

  void add(const Batch& written, const Part& part);  // thread-safe
  void throw_on_clash();

 private:
  Table shape_;
  std::vector<size_t> columns_;
  std::mutex mutex_;
  Partitions keys_;
};

}  // namespace penstock
