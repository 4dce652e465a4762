#pragma once

#include <filesystem>
#include <map>
#include <mutex>
#include <unordered_map>

#include "pipeline/pipeline.h"
#include "sql/dialect.h"

namespace penstock {

// How far an incremental input has got.
//
// Each table's mark is the highest value read from it, but never past the source's clock, so that one row dated 2099
// hides nothing. The next run starts the overlap below it, and so meets some rows again. An upsert does not mind; for
// other outputs the checkpoint also holds a hash of each row in the overlap, and those rows are dropped.
class Increment {
 public:
  Increment(const Incremental& options, std::filesystem::path file, std::string run_id, bool drops_repeats);

  void load();  // without this, every row is new
  // Before any row is written. A full load stays one until it has succeeded.
  void begin();
  void start(const Schema& fields, Source& source);
  [[nodiscard]] std::string condition(const TableName& table, const Syntax& syntax) const;  // empty for all its rows
  void sift(const TableName& table, Batch& batch);                                          // thread-safe

  // The new checkpoint goes to disk before the rows commit, and takes effect after. If they are to become `file`, a
  // later run takes that file as proof of the commit.
  void stage(const std::filesystem::path& file = {});
  void advance();

 private:
  using Mark = std::optional<int64_t>;
  struct Seen {
    const Mark* mark;
    int64_t value;
    uint64_t hash;
  };
  [[nodiscard]] int64_t overlap_of(const Field& field) const;
  [[nodiscard]] int64_t floor(const Mark& mark) const;
  [[nodiscard]] int64_t floor(const std::string& table) const;
  void find_hashed_fields();
  void forget_old_rows();

  const Incremental& options_;
  std::filesystem::path file_, staged_file_;
  std::string run_id_;
  bool drops_repeats_, is_loaded_ = false, takes_staged_ = false;
  std::string text_at_start_;  // of file_
  Schema fields_;
  size_t column_ = 0;
  int64_t overlap_ = 0, ceiling_ = INT64_MAX;

  std::mutex mutex_;
  std::map<std::string, Mark> marks_;  // by table
  std::string mark_type_;
  std::unordered_map<uint64_t, uint32_t> delivered_;  // how many times, by hash
  std::map<std::string, int64_t> floors_;             // by table: those hashes cover no row below this
  Names hashed_names_;                                // and are of these fields,
  std::vector<size_t> hashed_, all_;                  // which are now here
  std::vector<Seen> seen_;
  size_t next_pruning_ = 0;
};

}  // namespace penstock
