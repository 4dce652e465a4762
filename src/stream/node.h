#pragma once

#include "engine/attempt.h"
#include "stream/state.h"

// A running stream is a graph of nodes, through which one thread pushes changes. Every batch has its `changes`, in
// an order in which they can be applied one by one, and the two rows of an update stay together.
namespace penstock::stream {

// How an attempt ends, unless by an Error.
enum class Outcome : uint8_t {
  caught_up,
  tables_changed,  // it must connect again to take in new columns or tables
  keys_exist,      // a target refused a bulk insert, so the window is to be written as upserts
  order_matters,   // the window is to be written change by change
};

// Gives the open window up, as a quick way of writing has turned out not to suit it.
struct WrongGuess : std::exception {
  explicit WrongGuess(Outcome found) : outcome(found) {}
  Outcome outcome;
};

// What the nodes of one attempt share.
struct Context {
  Attempt& attempt;
  State* state = nullptr;     // none while a pipeline is only checked
  size_t slice_bytes = 0;     // of changes that are worked on at once
  size_t window = 0;          // counts them
  int64_t time = 0;           // when the source made the changes being pushed
  mutable uint64_t path = 0;  // tells their table, and the inputs of the unions that they have passed
  int64_t first_change_id = 0;
  bool has_slow_steps = false;  // so that targets should not wait for a whole chunk
  bool is_first_copy = false;   // the rows come from the mirrors
  bool replaying = false;       // the targets may have seen this window before
  bool trusts_inserts = true;   // that a target lacks their keys
  bool is_regrouped = false;    // the chunk comes table by table, and not in the source's order
  bool in_order = false;        // targets take changes one after another, instead of only the last for each key
};

using Label = std::optional<std::string>;  // the value of an input's source_table_field

class Node {
 public:
  Node() = default;
  Node(const Node&) = delete;
  Node& operator=(const Node&) = delete;
  virtual ~Node() = default;
  // May leave the batch in any state.
  virtual void push(size_t input, Batch& batch) = 0;
  // A source table without a mirror was emptied.
  virtual void truncate(size_t input, const Label& label) = 0;
};

// The way out of a node.
class Exit {
 public:
  void connect(Node& node, size_t input = 0) { readers_.emplace_back(&node, input); }
  void count_in(std::function<void(size_t rows)> counter) { count_ = std::move(counter); }
  void send(Batch& batch) const;
  void truncate(const Label& label) const;

 private:
  std::vector<std::pair<Node*, size_t>> readers_;
  std::function<void(size_t)> count_;
};

// A node that passes on what it makes.
class Step : public Node {
 public:
  void truncate(size_t /*input*/, const Label& label) override { exit.truncate(label); }

  Exit exit;
};

// Gathers rows for an exit, and sends them whenever there are many.
class Emitter {
 public:
  Emitter(const Context& context, Schema fields, const Exit& exit);

  // `fill(batch, row)` sets the row's columns, and returns about how many bytes that took.
  template <typename Fill>
  void add(Change change, Fill fill) {
    batch_.grow(1);
    bytes_ += fill(batch_, batch_.rows) + slot_bytes_;
    ++batch_.rows;
    batch_.changes.push_back(change);
    if (bytes_ >= most_bytes_ && change != Change::before_update) flush();
  }
  void flush();

 private:
  Schema fields_;
  const Exit& exit_;
  Batch batch_;
  size_t slot_bytes_, most_bytes_, bytes_ = 0;
};

constexpr bool is_removal(Change change) { return change == Change::remove || change == Change::before_update; }
// What half of an update is without the other.
constexpr Change alone(Change change) { return is_removal(change) ? Change::remove : Change::insert; }

// As Batch::keep, but an update that loses one of its rows becomes an insert or a delete.
void keep_changes(Batch& batch, std::span<const uint32_t> selected);

// The rows that have no fault. `visit` gets the first fault of each of the others.
std::vector<uint32_t> good_rows(const Batch& batch, const std::function<void(const Fault&)>& visit);

// Takes out the rows that have a fault. One that was to be removed is no reject: it never got past here.
void reject_changes(const Context& context, const Place& place, Batch& batch);

}  // namespace penstock::stream
