#pragma once

#include <filesystem>
#include <memory>
#include <mutex>
#include <set>
#include <span>
#include <vector>

#include "core/batch.h"

struct sqlite3;

namespace penstock {

// The keys that one insert has sent, over all its tries, in a SQLite file. In a target that has no transaction to
// take back, this is what tells a row of our own from a conflict.
//
// A key is noted after it was seen to be absent, and before it is sent. A note that is lost can therefore only turn a
// resend into a reported conflict. Thread-safe. The file is locked while this lives, and removed if it holds nothing.
class KeyNotes {
 public:
  // Notes about another collection of the same name are dropped.
  KeyNotes(std::filesystem::path file, int64_t collection_id);
  KeyNotes(const KeyNotes&) = delete;
  KeyNotes& operator=(const KeyNotes&) = delete;
  ~KeyNotes();

  void start_on_empty_collection();
  [[nodiscard]] bool started_on_empty_collection();

  struct Claim {
    enum class Outcome : uint8_t { fresh, sent_before, stored_by_another, repeated };
    Outcome outcome = Outcome::fresh;
    size_t row = 0;  // at fault
  };
  // Notes all the keys or, if one is at fault, none. `is_stored` tells which of them the collection has.
  Claim claim(const Column& keys, const std::vector<bool>& is_stored);
  void forget(std::string_view key);  // one of bytes, that turned out to be another's

  // Keys claimed after mark() count, after undo(), as those of an earlier try.
  void mark();
  void undo();

  // For keys that the server makes up, and that so can only be noted afterwards.
  void note_request(size_t rows);
  void note_reply(size_t rows, std::span<const int64_t> keys);
  [[nodiscard]] int64_t rows_without_reply();
  // Some of the keys in the replies so far, to be forgotten once they are deleted.
  std::vector<int64_t> first_keys(size_t most);
  void forget_up_to(int64_t key);

 private:
  class Statement;
  void execute(const std::string& sql);
  int64_t value(const std::string& sql);
  void check(int result) const;

  std::filesystem::path file_;
  std::mutex mutex_;
  std::unique_ptr<sqlite3, int (*)(sqlite3*)> database_;
  int64_t first_round_ = 0, round_ = 0;  // each key has the round that claimed it
  std::set<int64_t> undone_;
};

}  // namespace penstock
