// Under each key lie the rows that have it, oldest first, each after its Context::path and size. A target gets the
// oldest, so that a clash overwrites nothing.
#include "stream/stored_rows.h"

namespace penstock::stream {
namespace {

class Guard : public ClashGuard {
 public:
  Guard(const Context& context, const Rows& input, const Guarded& guarded)
      : context_(context),
        step_(input.step),
        shape_{.fields = input.shape.fields},
        guarded_(guarded),
        key_(shape_.fields, guarded.key),
        emitter_(context, shape_.fields, exit) {
    for (const size_t column : guarded.key) shape_.key.push_back(shape_.fields[column].name);
  }

  void push(size_t /*input*/, Batch& batch) override {
    for (size_t row = 0; row < batch.rows; ++row) {
      const Row first = read(batch, row);
      if (batch.changes[row] != Change::before_update) {
        emit(is_removal(batch.changes[row]) ? change(first.key, &first, nullptr) : change(first.key, nullptr, &first));
        continue;
      }
      const Row second = read(batch, ++row);
      if (first.key == second.key) {
        emit(change(first.key, &first, &second));
        continue;
      }
      Result left = change(first.key, &first, nullptr), reached = change(second.key, nullptr, &second);
      if (left.change == Change::remove && reached.packed == second.packed) {
        left.change = Change::before_update;
        reached.change = Change::after_update;
      }
      emit(left);
      emit(reached);
    }
    emitter_.flush();
  }

  void truncate(size_t /*input*/, const Label& label) override {
    if (guarded_.has_one_table) {
      for (const std::string& prefix : {rows_, clashes_})
        context_.state->for_each(prefix, [this](const State::Entry& entry) { context_.state->erase(entry.key); });
      return exit.truncate(label);
    }
    throw Error(ErrorKind::failed,
                "one of several unioned tables was truncated, and nothing tells which rows were its own")
        .step(step_)
        .hint("run the stream again with --restart");
  }

  void check(bool is_final) override {
    if (!may_clash_) return;
    const auto found = context_.state->scan(clashes_, clashes_, 1);
    may_clash_ = !found.empty();
    if (!may_clash_) return;
    // A row that moves may be in both tables for a moment.
    const auto now = std::chrono::steady_clock::now();
    if (std::exchange(watched_, found.front().key) != found.front().key) watched_since_ = now;
    if (!is_final && now - watched_since_ < context_.attempt.run.settings.timeout) return;
    throw clash_error("two rows hold this key, in unioned tables or after a cast, so one would overwrite the other",
                      found.front().value)
        .hint(
            "remove one of the two; or add source_table_field to the input and to the target's key, and use --restart");
  }

 private:
  struct Row {
    std::string key, packed;
  };
  struct Kept {
    uint64_t path;
    std::string packed;
  };
  struct Result {
    Change change;
    std::string packed;
  };

  Row read(const Batch& batch, size_t index) {
    Row row;
    key_.append(batch, index, row.key);
    packed_.clear();
    pack_row(batch, columns_, index, packed_);
    row.packed = packed_.view();
    return row;
  }

  // Either row may be absent. Returns what the target is then to hold under that key.
  Result change(const std::string& key, const Row* removed, const Row* added) {
    State& state = *context_.state;
    std::vector<Kept> rows = split_rows(state.get(rows_ + key).value_or(""));
    const size_t had = rows.size();
    auto place = rows.end();
    uint64_t path = context_.path;
    if (removed != nullptr) place = find_row(rows, *removed);
    if (place != rows.end()) {
      path = place->path;
      place = rows.erase(place);
    }
    if (added != nullptr) rows.insert(place, {path, added->packed});
    rows.empty() ? state.erase(rows_ + key) : state.put(rows_ + key, join_rows(rows));
    if (std::max(had, rows.size()) > 1) {
      rows.size() > 1 ? state.put(clashes_ + key, rows.back().packed) : state.erase(clashes_ + key);
      may_clash_ = true;
      if (rows.size() == 1 && watched_ == clashes_ + key) watched_.clear();
    }
    if (!rows.empty()) return {Change::insert, rows.front().packed};
    return {Change::remove, removed != nullptr ? removed->packed : ""};
  }

  // A step such as encrypt gives other bytes each time.
  std::vector<Kept>::iterator find_row(std::vector<Kept>& rows, const Row& wanted) const {
    const auto own = std::ranges::count(rows, context_.path, &Kept::path);
    if (own == 0 && !guarded_.has_all_rows) return rows.end();  // it is from before the start
    if (const auto same = std::ranges::find(rows, wanted.packed, &Kept::packed); same != rows.end()) return same;
    // Behind a join, a row may have come with a change to the other side.
    if (own <= 1) return own == 0 ? rows.begin() : std::ranges::find(rows, context_.path, &Kept::path);
    throw clash_error("two rows had this key, and nothing tells which of them has changed", wanted.packed)
        .hint("see that only one has it, and run the stream again with --restart");
  }

  [[nodiscard]] Error clash_error(const std::string& message, std::string_view packed) const {
    Batch row;
    row.reset(shape_.fields, {});
    unpack_row(packed, columns_, 0, row);
    return Error(ErrorKind::failed, message).step(step_).key(key_text(shape_, row, 0));
  }

  void emit(const Result& result) {
    emitter_.add(result.change, [&](Batch& out, size_t at) {
      unpack_row(result.packed, columns_, at, out);
      return result.packed.size();
    });
  }

  static std::vector<Kept> split_rows(std::string_view bytes) {
    constexpr size_t kHeader = sizeof(uint64_t) + sizeof(uint32_t);
    std::vector<Kept> rows;
    while (!bytes.empty()) {
      const auto size = load<uint32_t>(bytes.data() + sizeof(uint64_t));
      rows.push_back({load<uint64_t>(bytes.data()), std::string(bytes.substr(kHeader, size))});
      bytes.remove_prefix(kHeader + size);
    }
    return rows;
  }

  std::string_view join_rows(const std::vector<Kept>& rows) {
    joined_.clear();
    for (const auto& [path, packed] : rows) {
      char* header = joined_.room(sizeof path + sizeof(uint32_t));
      joined_.end_at(store(store(header, path), static_cast<uint32_t>(packed.size())));
      joined_.append(packed);
    }
    return joined_.view();
  }

  const Context& context_;
  std::string step_;
  Table shape_;
  Guarded guarded_;
  RowKey key_;
  Emitter emitter_;
  std::vector<size_t> columns_ = first_columns(shape_.fields.size());
  std::string rows_ = key_prefix("guard " + step_ + "/" + guarded_.target),
              clashes_ = key_prefix("clashes " + step_ + "/" + guarded_.target);
  Buffer packed_, joined_;
  bool may_clash_ = true;
  std::string watched_;  // the first clash
  std::chrono::steady_clock::time_point watched_since_;
};

}  // namespace

std::unique_ptr<ClashGuard> make_clash_guard(const Context& context, const Rows& input, const Guarded& guarded) {
  return std::make_unique<Guard>(context, input, guarded);
}

}  // namespace penstock::stream
