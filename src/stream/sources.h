#pragma once

#include <deque>

#include "stream/tap.h"

namespace penstock::stream {

// One log, and the tables that are read from it.
struct Server {
  std::string name;  // the first input step that reads it
  std::unique_ptr<ChangeLog> log;
  std::vector<Followed> tables;
  std::vector<std::vector<Tap*>> taps;  // for each of those
  std::string start;                    // the position that the user gave, if any
  bool keeps_log = false;               // until it is acknowledged
};

// The input steps of a stream, connected. It brings the checkpoint's tables up to date, and writes nothing.
class Sources {
 public:
  // A window that is open must be repeated from the same tables, so new ones are then put off.
  Sources(const Context& context, Checkpoint& checkpoint, bool is_window_open);

  // Each missing setting or privilege.
  std::vector<Error> check();
  [[nodiscard]] std::vector<Tap*> taps_of(const std::string& step);
  // An input whose reads each see the table as it is then.
  Input& open_for_lookups(const penstock::Step& step);

  std::deque<Server> servers;
  std::deque<Tap> taps;
  bool widens = false;       // a new column at the source is wanted
  bool puts_off = false;     // new tables or columns, until the copy or the window that is under way has ended
  bool has_changed = false;  // the checkpoint

 private:
  void follow(const penstock::Step& step);
  void pin_fields(Input& input, bool is_unioned, bool may_widen, std::vector<Names>& added);
  void add_tap(Server& server, Input& input, size_t piece, const Names& added);
  void forget_absent_tables();

  const Context& context_;
  Checkpoint& checkpoint_;
  bool is_window_open_;
  std::deque<InputStep> options_;
  std::deque<Input> inputs_;
  std::map<std::string, Server*> servers_by_address_;
};

// Whether the step is an input whose changes some step takes.
bool is_followed(const Pipeline& pipeline, const penstock::Step& step);
// The steps that rows of this one reach, itself included.
std::vector<const penstock::Step*> steps_from(const Pipeline& pipeline, const std::string& step);
// The name under which a server knows one log of a stream.
std::string log_name(const std::string& stream_id, const std::string& server_name);

}  // namespace penstock::stream
