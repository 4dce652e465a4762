#include "engine/spool.h"

#include <algorithm>
#include <numeric>

#include "core/row_bytes.h"
#include "engine/pump.h"

namespace penstock {

class Spool::ChunkReader : public Reader {
 public:
  explicit ChunkReader(const Spool& spool) : spool_(spool) {}

  void start(const Scan& scan, const Split& split) override {
    const auto piece = std::ranges::find_if(spool_.pieces, [&](const Piece& one) { return &one.scan == &scan; });
    chunks_ = spool_.chunks_[piece - spool_.pieces.begin()];
    next_ = split.stripe;
    stride_ = split.stripes;
    rows_left_ = 0;
  }

  bool read(Batch& batch) override {
    for (size_t bytes = 0; !batch.full(bytes); --rows_left_) {
      if (rows_left_ == 0 && !load_chunk()) return false;
      const size_t before = unread_.size();
      unread_ = unpack_row(unread_, spool_.columns_, batch.rows++, batch);
      bytes += before - unread_.size();
    }
    return true;
  }

 private:
  bool load_chunk() {
    if (next_ >= chunks_.size()) return false;
    const Chunk& chunk = chunks_[std::exchange(next_, next_ + stride_)];
    bytes_.resize(chunk.size);
    spool_.file_->read(chunk.offset, bytes_.data(), chunk.size);
    unread_ = bytes_.view();
    rows_left_ = chunk.rows;
    return true;
  }

  const Spool& spool_;
  std::span<const Chunk> chunks_;
  size_t next_ = 0, stride_ = 1, rows_left_ = 0;
  Buffer bytes_;
  std::string_view unread_;
};

Spool::Spool(Attempt& attempt, const std::string& name, Feed upstream)
    : attempt_(attempt), upstream_(std::move(upstream)), columns_(upstream_.shape.fields.size()) {
  step = name;
  replays = true;
  for (const Part& part : whole_parts(upstream_)) {
    if (!piece_of_.emplace(&part.scan(), pieces.size()).second) continue;
    pieces.push_back({.scan = {.table = part.scan().table, .fields = upstream_.shape.fields}});
  }
  chunks_.resize(pieces.size());
  std::iota(columns_.begin(), columns_.end(), 0);
}

Feed Spool::feed() {
  std::vector<size_t> all(pieces.size());
  std::iota(all.begin(), all.end(), 0);
  return {.shape = upstream_.shape,
          .branches = {{.origin = this, .pieces = std::move(all), .start = upstream_.shape}},
          .key_is_per_table = upstream_.key_is_per_table};
}

std::vector<Split> Spool::plan(size_t /*piece*/, size_t lanes, bool /*stable*/) {
  const size_t count = upstream_.may_be_large() ? lanes : 1;
  std::vector<Split> stripes;
  for (size_t i = 0; i < count; ++i) stripes.push_back({.stripe = i, .stripes = count});
  return stripes;
}

std::span<const std::unique_ptr<Reader>> Spool::readers(size_t wanted, const std::string& owner) {
  if (!file_) fill(owner);
  while (readers_.size() < std::max<size_t>(wanted, 1)) readers_.push_back(std::make_unique<ChunkReader>(*this));
  return readers_;
}

void Spool::fill(const std::string& owner) {
  file_.emplace();
  const size_t lanes = lanes_for(attempt_.run.settings, upstream_.shape);
  const std::vector<Part> parts = plan_parts(upstream_, lanes);
  std::vector<Buffer> packed(lanes);
  std::mutex mutex;
  const auto consume = [&](size_t lane, const Part& part, Batch& batch) {
    Buffer& bytes = packed[lane];
    bytes.clear();
    for (size_t row = 0; row < batch.rows; ++row) pack_row(batch, columns_, row, bytes);
    const Chunk chunk{.part = static_cast<size_t>(&part - parts.data()),
                      .offset = file_->append(bytes.view()),
                      .size = bytes.size(),
                      .rows = batch.rows};
    const std::scoped_lock lock(mutex);
    chunks_[piece_of_.at(&part.scan())].push_back(chunk);
  };
  Pump{.owner = owner, .max_readers = lanes, .consume = consume}.run(attempt_, parts);
  for (std::vector<Chunk>& of_piece : chunks_) std::ranges::stable_sort(of_piece, {}, &Chunk::part);
}

}  // namespace penstock
