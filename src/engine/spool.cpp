#include "engine/spool.h"

#include <algorithm>
#include <ranges>

#include "engine/pump.h"

namespace penstock {

Spool::Spool(Attempt& attempt, const std::string& name, Feed upstream)
    : attempt_(attempt), upstream_(std::move(upstream)) {
  step = name;
  replays = true;
  for (const Part& part : whole_parts(upstream_)) {
    piece_of_.emplace(std::pair(part.branch, part.piece), pieces.size());
    pieces.push_back({.scan = {.table = part.scan().table, .fields = upstream_.shape.fields}});
  }
  chunks_.resize(pieces.size());
}

Feed Spool::feed() {
  return {.shape = upstream_.shape,
          .branches = {{.origin = this,
                        .pieces = std::views::iota(size_t{0}, pieces.size()) | std::ranges::to<std::vector>(),
                        .start = upstream_.shape}},
          .key_is_per_table = upstream_.key_is_per_table};
}

std::vector<Split> Spool::plan(size_t /*piece*/, size_t lanes, bool /*stable*/) {
  const size_t count = upstream_.may_be_large() ? lanes : 1;
  std::vector<Split> stripes;
  for (size_t i = 0; i < count; ++i) stripes.push_back({.stripe = i, .stripes = count});
  return stripes;
}

std::span<const std::unique_ptr<Reader>> Spool::readers(size_t wanted, const std::string& owner) {
  fill(owner);
  const auto fetch = [this](const Scan& scan, const Split& split, size_t number, PackedRows& out) {
    const auto piece = std::ranges::find_if(pieces, [&](const Piece& one) { return &one.scan == &scan; });
    const std::vector<RowFile::Chunk>& all = chunks_[piece - pieces.begin()];
    const size_t index = split.stripe + number * split.stripes;
    if (index < all.size()) read(all[index], out);
    return index < all.size();
  };
  while (readers_.size() < std::max<size_t>(wanted, 1)) readers_.push_back(std::make_unique<PackedReader>(fetch));
  return readers_;
}

void Spool::fill(const std::string& owner) {
  if (file_) return;
  file_.emplace();
  const size_t lanes = lanes_for(attempt_.run.settings, upstream_.shape);
  const std::vector<Part> parts = plan_parts(upstream_, lanes);
  std::vector<PackedRows> packed(lanes);
  std::vector<std::vector<RowFile::Chunk>> of_part(parts.size());
  std::mutex mutex;
  const auto consume = [&](size_t lane, const Part& part, Batch& batch) {
    pack_rows(batch, packed[lane]);
    const RowFile::Chunk chunk = file_->append(packed[lane]);
    const std::scoped_lock lock(mutex);
    of_part[&part - parts.data()].push_back(chunk);
    bytes_ += chunk.size;
  };
  Pump{.owner = owner, .max_readers = lanes, .consume = consume}.run(attempt_, parts);
  for (size_t i = 0; i < parts.size(); ++i)
    chunks_[piece_of_.at({parts[i].branch, parts[i].piece})].append_range(of_part[i]);
}

}  // namespace penstock
