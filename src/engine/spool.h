#pragma once

#include <mutex>

#include "core/temp_file.h"
#include "engine/attempt.h"
#include "engine/feed.h"

namespace penstock {

// The rows of a step that has several readers. It runs once, to a file, before any of them reads: so all see the same
// rows, and none can hold another up.
class Spool : public Origin {
 public:
  Spool(Attempt& attempt, const std::string& name, Feed upstream);

  [[nodiscard]] Feed feed();
  std::vector<Split> plan(size_t piece, size_t lanes, bool stable) override;
  std::span<const std::unique_ptr<Reader>> readers(size_t wanted, const std::string& owner) override;

 private:
  class ChunkReader;
  struct Chunk {
    size_t part;  // chunks are read in the order of their parts, as a single reader would have met them
    uint64_t offset;
    size_t size, rows;
  };
  void fill(const std::string& owner);

  Attempt& attempt_;
  Feed upstream_;
  std::vector<size_t> columns_;
  std::optional<TempFile> file_;
  std::map<const Scan*, size_t> piece_of_;  // each table upstream stays a piece of its own
  std::vector<std::vector<Chunk>> chunks_;  // of each piece
  std::vector<std::unique_ptr<Reader>> readers_;
};

}  // namespace penstock
