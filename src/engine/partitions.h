#pragma once

#include <array>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "core/buffer.h"
#include "core/temp_file.h"

namespace penstock {

// Brings together the records that have the same key, among more records than memory holds.
class Partitions {
 public:
  struct Record {
    uint64_t hash;
    std::string_view key, value;
  };

  void add(std::string_view key, std::string_view value);
  // Calls `visit` for each key with its records, in the order they were added.
  void for_each_key(const std::function<void(std::span<const Record>)>& visit);

 private:
  struct Partition {
    Buffer tail;
    std::vector<std::pair<uint64_t, size_t>> spilled;  // offset and size
  };
  std::array<Partition, 512> partitions_;
  std::optional<TempFile> file_;
};

}  // namespace penstock
