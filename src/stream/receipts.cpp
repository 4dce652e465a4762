#include "stream/receipts.h"

namespace penstock::stream {
namespace {

constexpr std::chrono::seconds kQuietWhile{60};

std::string key_of(const std::string& name) { return "checkpoint/receipts/" + name; }

}  // namespace

Receipts::Receipts(State& state, Sink& sink, std::string space, const std::string& name)
    : state_(state),
      sink_(sink),
      ledger_{std::move(space), std::string(kWorkTablePrefix) + name},
      key_(key_of(name)),
      proof_(are_in_use(state, name) ? static_cast<Proof>(state.get(key_)->front()) : Proof::none) {}

bool Receipts::are_in_use(State& state, const std::string& name) {
  const auto proof = state.get(key_of(name));
  return proof && static_cast<Proof>(proof->front()) != Proof::none;
}

void Receipts::use(Proof proof) {
  const State::Entry entry{.key = key_, .value = std::string(1, static_cast<char>(proof))};
  state_.write_through({&entry, 1}, true);
  proof_ = proof;
}

std::optional<bool> Receipts::has_window() {
  if (proof_ == Proof::none) return false;
  if (proof_ == Proof::ledger) {
    const auto entries = sink_.read_ledger(ledger_);
    if (!entries) use(Proof::none);
    return entries && entries->contains(entry());
  }
  if (const auto receipt = state_.recall(key_)) return sink_.was_committed(*receipt);
  // This takes back a transaction that was prepared and never noted, which would hold its locks.
  sink_.begin_with_receipt(ledger_.name);
  sink_.prepare_receipt();
  sink_.commit();
  return false;
}

void Receipts::begin() {
  used_at_ = std::chrono::steady_clock::now();
  if (proof_ == Proof::none) {
    const bool has_ledger = sink_.may_keep_work_tables(ledger_.space);
    if (has_ledger) sink_.drop(ledger_);  // of a stream whose state was deleted by hand
    use(has_ledger ? Proof::ledger : Proof::server);
    if (has_ledger) sink_.create_ledger(ledger_);
  }
  if (proof_ == Proof::server) return sink_.begin_with_receipt(ledger_.name);
  sink_.begin();
  try {
    sink_.add_to_ledger(ledger_, {{entry(), "committed"}});
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::data) throw;
    throw Error(ErrorKind::transient, "an earlier session has only now committed these changes");
  }
  if (!last_entry_.empty()) sink_.remove_from_ledger(ledger_, last_entry_);
  last_entry_ = entry();
}

void Receipts::commit() {
  if (proof_ == Proof::server) {
    const State::Entry receipt{.key = key_, .value = sink_.prepare_receipt()};
    state_.note({&receipt, 1});
  }
  sink_.commit();
}

void Receipts::clear_up(bool at_once) {
  if (proof_ == Proof::none || (!at_once && std::chrono::steady_clock::now() - used_at_ < kQuietWhile)) return;
  if (proof_ == Proof::ledger) sink_.drop(ledger_);
  use(Proof::none);
}

}  // namespace penstock::stream
