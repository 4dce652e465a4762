#pragma once

#include <mutex>

#include "engine/feed.h"
#include "engine/partitions.h"

namespace penstock {

// Notices two rows of one key where the second would silently overwrite the first: in an upsert of a union, and in an
// insert into a target that enforces no key.
class KeyClashCheck {
 public:
  enum class Among : uint8_t { tables, rows };
  KeyClashCheck(const Schema& fields, const Names& key, Among among);

  void add(const Batch& written, const Part& part);  // thread-safe
  void throw_on_clash();

 private:
  Table shape_;
  Among among_;
  std::vector<size_t> columns_;
  std::mutex mutex_;
  Partitions keys_;
};

}  // namespace penstock
