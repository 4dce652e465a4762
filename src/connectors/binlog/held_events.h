#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "connectors/binlog/event.h"
#include "core/temp_file.h"

namespace penstock::binlog {

// The events of one transaction that matter to a stream, kept until it is known to have committed. Past a few
// megabytes they go to a temporary file.
class HeldEvents {
 public:
  struct Held {
    EventType type;
    uint32_t table;  // for rows and table maps: which of the followed tables
    std::string_view body;
  };
  void add(const Held& event);
  void clear();

  struct Savepoint {
    size_t chunks, bytes;
  };
  [[nodiscard]] Savepoint savepoint() const { return {chunks_.size(), tail_.size()}; }
  void roll_back_to(Savepoint savepoint);

  // Gives each event once, valid until the next call. Nothing may be added afterwards, until clear().
  std::optional<Held> next();

 private:
  struct Chunk {
    uint64_t offset;
    size_t size;
  };
  std::unique_ptr<TempFile> file_;
  std::vector<Chunk> chunks_;
  Buffer tail_;  // what follows the chunks

  size_t next_chunk_ = 0;
  Buffer loaded_;
  Cursor unread_;
};

}  // namespace penstock::binlog
