#include "engine/partitions.h"

#include <algorithm>
#include <ranges>

namespace penstock {

void Partitions::add(std::string_view key, std::string_view value) {
  constexpr size_t kSpillBytes = size_t{24} << 10;
  const uint64_t hash = std::hash<std::string_view>()(key);
  Partition& partition = partitions_[hash % partitions_.size()];
  char* next = store(partition.tail.room(16 + key.size() + value.size()), hash);
  next = store(store(next, static_cast<uint32_t>(key.size())), static_cast<uint32_t>(value.size()));
  partition.tail.end_at(std::ranges::copy(value, std::ranges::copy(key, next).out).out);
  if (partition.tail.size() < kSpillBytes) return;
  if (!file_) file_.emplace();
  partition.spilled.emplace_back(file_->append(partition.tail.view()), partition.tail.size());
  partition.tail.clear();
}

void Partitions::for_each_key(const std::function<void(std::span<const Record>)>& visit) {
  Buffer all;
  std::vector<Record> records;
  for (const Partition& partition : partitions_) {
    all.clear();
    for (const auto& [offset, size] : partition.spilled) {
      all.resize(all.size() + size);
      file_->read(offset, all.data() + all.size() - size, size);
    }
    all.append(partition.tail.view());
    records.clear();
    for (const char* next = all.data(); next != all.data() + all.size();) {
      const std::string_view key(next + 16, load<uint32_t>(next + 8));
      const std::string_view value(key.data() + key.size(), load<uint32_t>(next + 12));
      records.push_back({.hash = load<uint64_t>(next), .key = key, .value = value});
      next = value.data() + value.size();
    }
    std::ranges::stable_sort(
        records, [](const Record& a, const Record& b) { return a.hash != b.hash ? a.hash < b.hash : a.key < b.key; });
    for (const auto same :
         records | std::views::chunk_by([](const Record& a, const Record& b) { return a.key == b.key; })) {
      visit({same.begin(), same.end()});
    }
  }
}

}  // namespace penstock
