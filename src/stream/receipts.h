#pragma once

#include <chrono>

#include "core/connector.h"
#include "stream/state.h"

namespace penstock::stream {

// Tells whether a target has committed the open window, for windows that would do harm if written twice.
//
// As in a batch run, the proof is a row in a ledger that commits with the window, or else the server's word on a
// transaction. The ledger exists only while such windows keep coming.
class Receipts {
 public:
  // `name` is that of the output, as log_name() makes it.
  Receipts(State& state, Sink& sink, std::string space, const std::string& name);

  // Whether that output may have left anything on its target.
  static bool are_in_use(State& state, const std::string& name);

  // Call before anything is written. Nothing if the target cannot tell.
  std::optional<bool> has_window();
  // In place of the sink's own.
  void begin();
  void commit();
  // Between windows: takes away what is left on the target, if not `at_once` then only after a quiet while.
  void clear_up(bool at_once);

 private:
  enum class Proof : char { none = '-', ledger = 'l', server = 's' };

  void use(Proof proof);
  // The full stop keeps one from being the start of another.
  [[nodiscard]] std::string entry() const { return std::to_string(state_.window()) + "."; }

  State& state_;
  Sink& sink_;
  TableName ledger_;
  std::string key_;
  Proof proof_;
  std::string last_entry_;
  std::chrono::steady_clock::time_point used_at_;
};

}  // namespace penstock::stream
