#pragma once

#include <filesystem>
#include <fstream>
#include <map>
#include <mutex>

#include "engine/engine.h"

namespace penstock {

// Where a bad row was found.
struct Place {
  std::string owner;  // the load that it was on its way to
  std::string step, table;
  const Table& shape;     // of the batch
  std::string read_from;  // the source table, if that is not `table`
};

struct Rejected {
  std::string line;  // of the file
  Error::Parts fault;
};

Error error_of(const Error::Parts& parts);

// "id=7, day=2024-01-01"; empty if the shape has no key.
std::string key_text(const Table& shape, const Batch& batch, size_t row);

// Sets bad rows aside, in one JSON Lines file for each step, until the limit is passed. Thread-safe.
class Rejects {
 public:
  Rejects(RejectLimit limit, Progress& progress, std::filesystem::path folder)
      : limit_(limit), progress_(progress), folder_(std::move(folder)) {}

  // For a command that writes nothing: every fault goes to `observer`, one call at a time, and there is no limit.
  using Observer = std::function<void(const Error& fault, bool is_first_of_row)>;
  void divert(Observer observer) { observer_ = std::move(observer); }

  // For a part of a run: rows that may be set aside go to `sender`, for the Rejects of the whole run to adopt.
  void forward(std::function<void(Rejected)> sender) { sender_ = std::move(sender); }
  void adopt(const std::string& owner, const Rejected& row);

  // Takes the rows that have a fault out of the batch. Throws, naming the first, if they are too many.
  void take(const Place& place, Batch& batch);
  void add(const Place& place, const Batch& batch, const Fault& fault);
  // Before a commit: throws if the share of bad rows is too high, and makes sure that those set aside are on disk.
  void settle();
  // Drops what an earlier try of that load set aside, as it will be found again.
  void restart(const std::string& owner);
  // rewind() drops what has been set aside since keep(), which is for one step or else for all.
  void keep(const std::string& step = "");
  void rewind();

 private:
  struct File {
    std::filesystem::path path;
    std::ofstream stream;
    int64_t rows = 0, kept_rows = 0;
    std::streamoff kept_bytes = 0;
  };
  File& file_for(const std::string& owner, const std::string& step);
  static void require_written(const File& file);

  Observer observer_;
  std::function<void(Rejected)> sender_;
  RejectLimit limit_;
  Progress& progress_;
  std::filesystem::path folder_;
  std::mutex mutex_;
  std::map<std::pair<std::string, std::string>, File> files_;  // by owner and step
  std::optional<Error> first_;
};

}  // namespace penstock
