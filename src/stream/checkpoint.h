#pragma once

#include <map>
#include <set>

#include "core/connector.h"
#include "stream/state.h"

namespace penstock::stream {

// How far one table of an input has come.
enum class Phase : uint8_t {
  fresh,
  copying,      // its rows are on their way to the targets, or to its mirror
  copied,       // they are there, and the copy's journal is still to be removed
  catching_up,  // its mirror takes the changes made during the copy
  emitting,     // its mirror is being sent through the steps
  live,
};

struct TableRecord {
  Phase phase = Phase::fresh;
  std::string log;
  Names fields;       // those that are followed
  std::string forms;  // how each is stored, as rows on disk cannot be read with another type
  bool has_old_rows = true;
  bool sheds_mirror = false;  // once it is live
  // For the copy to the targets.
  std::string filter;
  std::map<std::string, WriteMode> modes;  // by output step
};

// The chunks of the open window that have been begun: see follower.cpp.
struct Intent {
  struct Chunk {
    std::map<std::string, size_t> changes;  // by table, so that it still holds when the stream has lost one
    bool closes;
  };
  std::string log;
  std::vector<Chunk> chunks;
};

// Where a stream stands. This is stored data, like the keys and rows of its steps: a change to any of them needs a
// new format version in checkpoint.cpp. Nothing is saved until the state commits.
struct Checkpoint {
  std::string id;          // empty if the stream has never started; names it on the servers
  std::string definition;  // a digest of the steps
  std::string row_names;   // see Flows
  int64_t first_change_id = 0;
  size_t slice_bytes = 0;  // a window that is repeated must be worked through in the same slices
  bool is_mirrored = false;
  std::map<std::string, TableRecord> tables;  // by Tap::name
  std::map<std::string, std::string> holds;   // by log: the position up to which a copy may have seen changes
  std::set<std::string> to_clear;             // targets that the first rows replace

  static Checkpoint load(State& state);
  void save(State& state) const;
};

std::optional<LogMark> load_mark(State& state, const std::string& log);
void save_mark(State& state, const std::string& log, const LogMark& mark);

Intent recall_intent(State& state);
void note_intent(State& state, const Intent& intent);

}  // namespace penstock::stream
