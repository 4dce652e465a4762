#include "spark/entries.h"

#include "connectors/registry.h"

namespace penstock::spark {
namespace {

class ServedOrigin : public Origin {
 public:
  ServedOrigin(const Served* rows, Line& line) {
    replays = true;
    if (rows == nullptr) return;
    pieces.push_back({.scan = rows->scan});
    reader_ = std::make_unique<PackedReader>(
        [rows, &line](const Scan& /*scan*/, const Split& /*split*/, size_t number, PackedRows& out) {
          if (rows->begin + number >= rows->end) return false;
          out = line.ask<PackedRows>(ChunkWanted{rows->begin + number});
          return true;
        });
  }

  std::span<const std::unique_ptr<Reader>> readers(size_t /*wanted*/, const std::string& /*owner*/) override {
    return {&reader_, 1};
  }

 private:
  std::unique_ptr<Reader> reader_;
};

class FetchedOrigin : public Origin {
 public:
  FetchedOrigin(const Fetched& rows, Attempt& attempt) : rows_(rows), attempt_(attempt) {
    is_input = true;
    batch_rows = rows.batch_rows;
    pieces.push_back(rows.piece);
  }

  std::vector<Split> plan(size_t /*piece*/, size_t /*lanes*/, bool /*stable*/) override { return {rows_.split}; }

  std::span<const std::unique_ptr<Reader>> readers(size_t /*wanted*/, const std::string& /*owner*/) override {
    source_ = open_source(rows_.endpoint, attempt_.context);
    if (!rows_.moment.empty()) source_->adopt_moment(rows_.moment);
    const Scan* scan = &pieces.front().scan;
    readers_ = source_->open_readers({&scan, 1}, 1, Consistency::snapshot);
    return readers_;
  }

 private:
  const Fetched& rows_;
  Attempt& attempt_;
  std::unique_ptr<Source> source_;
  std::vector<std::unique_ptr<Reader>> readers_;
};

std::unique_ptr<Origin> open_entry(const Order& order, size_t index, Attempt& attempt, Line& line) {
  const auto* fetched = std::get_if<Fetched>(&order.rows);
  if (fetched != nullptr && fetched->entry == index) return std::make_unique<FetchedOrigin>(*fetched, attempt);
  const auto* served = std::get_if<Served>(&order.rows);
  if (served != nullptr && served->entry != index) served = nullptr;
  for (const Served& side : order.small_sides) {
    if (side.entry == index) served = &side;
  }
  return std::make_unique<ServedOrigin>(served, line);
}

}  // namespace

std::vector<std::unique_ptr<Origin>> open_entries(const Order& order, Attempt& attempt, Line& line, Graph& graph) {
  std::vector<std::unique_ptr<Origin>> origins;
  for (const Entry& entry : order.entries) {
    Origin& origin = *origins.emplace_back(open_entry(order, origins.size(), attempt, line));
    origin.step = entry.step;
    const Branch branch{.origin = &origin, .pieces = std::vector<size_t>(origin.pieces.size()), .start = entry.shape};
    graph.supply(entry.reader, entry.input,
                 {.shape = entry.shape, .branches = {branch}, .key_is_per_table = entry.key_is_per_table});
  }
  return origins;
}

}  // namespace penstock::spark
