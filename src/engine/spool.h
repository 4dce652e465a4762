#pragma once

#include "engine/attempt.h"
#include "engine/feed.h"
#include "engine/packed_reader.h"

namespace penstock {

// The rows of a step that has several readers. It runs once, to a file, before any of them reads: so all see the same
// rows, and none can hold another up.
class Spool : public Origin {
 public:
  Spool(Attempt& attempt, const std::string& name, Feed upstream);

  [[nodiscard]] Feed feed();
  std::vector<Split> plan(size_t piece, size_t lanes, bool stable) override;
  std::span<const std::unique_ptr<Reader>> readers(size_t wanted, const std::string& owner) override;

  void fill(const std::string& owner);  // unless that has been done
  [[nodiscard]] size_t bytes() const { return bytes_; }
  // In the order in which a single reader would have met them.
  [[nodiscard]] std::span<const RowFile::Chunk> chunks(size_t piece) const { return chunks_[piece]; }
  void read(const RowFile::Chunk& chunk, PackedRows& out) const { file_->read(chunk, out); }

 private:
  Attempt& attempt_;
  Feed upstream_;
  std::optional<RowFile> file_;
  size_t bytes_ = 0;
  std::map<std::pair<const Branch*, size_t>, size_t> piece_of_;  // each one upstream stays a piece of its own
  std::vector<std::vector<RowFile::Chunk>> chunks_;              // of each piece
  std::vector<std::unique_ptr<Reader>> readers_;
};

}  // namespace penstock
