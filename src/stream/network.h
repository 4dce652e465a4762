#pragma once

#include "stream/destination.h"
#include "stream/flows.h"

namespace penstock::stream {

// A whole stream, connected: sources, steps and destinations. Making one writes nothing, and throws if it cannot run.
//
// A direct stream has only steps that work row by row. Its first copy is a batch run, after which the log is applied
// from before that run: by key, so a change that the copy already saw does no harm. Every other stream is mirrored:
// see Tap.
class Network {
 public:
  Network(const Context& context, Checkpoint& checkpoint, bool is_window_open);

  // The tables whose rows reach a target.
  [[nodiscard]] const std::vector<Tap*>& taps_of(const Target& target) const { return taps_.at(&target); }
  [[nodiscard]] std::vector<Tap*> taps_in_order() const;  // for their first rows
  [[nodiscard]] bool has_constraints() const;

  void commit();             // the targets
  void rest(bool is_final);  // what is done between windows, now and then or before the stream ends

  Sources sources;
  Flows flows;
  std::deque<TableDestination> tables;
  std::deque<FileDestination> files;
  bool needs_times = false;  // of each change, and so their order among the tables

 private:
  void add_output(const penstock::Step& step);
  void add_history(Flow& flow, const std::string& step);
  void choose_mirrors(Checkpoint& checkpoint);

  const Context& context_;
  std::map<const Target*, std::vector<Tap*>> taps_;
  std::vector<Tap*> file_taps_;
  std::vector<ClashGuard*> guards_;
  bool needs_mirrors_ = false;
};

}  // namespace penstock::stream
