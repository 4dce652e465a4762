#include "connectors/binlog/held_events.h"

namespace penstock::binlog {
namespace {

constexpr size_t kChunkBytes = 4 << 20;
constexpr size_t kHeaderSize = sizeof(EventType) + 2 * sizeof(uint32_t);

}  // namespace

void HeldEvents::add(const Held& event) {
  if (tail_.size() >= kChunkBytes) {
    if (!file_) file_ = std::make_unique<TempFile>();
    chunks_.push_back({file_->append(tail_.view()), tail_.size()});
    tail_.clear();
  }
  char* out = tail_.room(kHeaderSize + event.body.size());
  out = store(store(store(out, event.type), event.table), static_cast<uint32_t>(event.body.size()));
  tail_.end_at(store_bytes(out, event.body));
}

void HeldEvents::clear() {
  if (file_ || tail_.capacity() > 4 * kChunkBytes) *this = {};
  tail_.clear();
  next_chunk_ = 0;
  unread_ = Cursor();
}

void HeldEvents::roll_back_to(Savepoint savepoint) {
  if (savepoint.chunks == chunks_.size()) return tail_.resize(savepoint.bytes);
  // What was then the tail has become the start of a chunk.
  tail_.resize(savepoint.bytes);
  file_->read(chunks_[savepoint.chunks].offset, tail_.data(), tail_.size());
  chunks_.resize(savepoint.chunks);
}

std::optional<HeldEvents::Held> HeldEvents::next() {
  while (unread_.done()) {
    if (next_chunk_ > chunks_.size()) return std::nullopt;
    if (next_chunk_ < chunks_.size()) {
      loaded_.resize(chunks_[next_chunk_].size);
      file_->read(chunks_[next_chunk_].offset, loaded_.data(), loaded_.size());
    }
    unread_ = Cursor(next_chunk_++ < chunks_.size() ? loaded_.view() : tail_.view());
  }
  const char* header = unread_.take(kHeaderSize).data();
  return Held{load<EventType>(header), load<uint32_t>(header + 1), unread_.take(load<uint32_t>(header + 5))};
}

}  // namespace penstock::binlog
