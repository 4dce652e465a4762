// Under each key lie the rows that have it, oldest first, each after its size. A target gets the oldest, so
// that a clash overwrites nothing.
#include "stream/stored_rows.h"

namespace penstock::stream {
namespace {

class Guard : public ClashGuard {
 public:
  Guard(const Context& context, const Rows& input, const std::vector<size_t>& key)
      : context_(context),
        step_(input.step),
        shape_{.fields = input.shape.fields},
        key_(shape_.fields, key),
        emitter_(context, shape_.fields, exit) {
    for (const size_t column : key) shape_.key.push_back(shape_.fields[column].name);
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

  void truncate(size_t /*input*/, const Label& /*label*/) override {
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
    Batch row;
    row.reset(shape_.fields, {});
    unpack_row(found.front().value, columns_, 0, row);
    throw Error(ErrorKind::failed, "two of the unioned tables hold this key, so one row would overwrite the other")
        .step(step_)
        .key(key_text(shape_, row, 0))
        .hint(
            "remove one of the two; or add source_table_field to the input and to the target's key, and use --restart");
  }

 private:
  struct Row {
    std::string key, packed;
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
    Names rows = split_rows(state.get(rows_ + key).value_or(""));
    const size_t had = rows.size();
    auto place = rows.end();
    if (removed != nullptr && had > 0) {
      const auto same = std::ranges::find(rows, removed->packed);
      place = rows.erase(same == rows.end() ? rows.begin() : same);
    }
    if (added != nullptr) rows.insert(place, added->packed);
    rows.empty() ? state.erase(rows_ + key) : state.put(rows_ + key, join_rows(rows));
    if (std::max(had, rows.size()) > 1) {
      rows.size() > 1 ? state.put(clashes_ + key, rows.back()) : state.erase(clashes_ + key);
      may_clash_ = true;
      if (rows.size() == 1 && watched_ == clashes_ + key) watched_.clear();
    }
    if (!rows.empty()) return {Change::insert, rows.front()};
    return {Change::remove, removed != nullptr ? removed->packed : ""};
  }

  void emit(const Result& result) {
    emitter_.add(result.change, [&](Batch& out, size_t at) {
      unpack_row(result.packed, columns_, at, out);
      return result.packed.size();
    });
  }

  static Names split_rows(std::string_view bytes) {
    Names rows;
    while (!bytes.empty()) {
      rows.emplace_back(bytes.substr(sizeof(uint32_t), load<uint32_t>(bytes.data())));
      bytes.remove_prefix(sizeof(uint32_t) + rows.back().size());
    }
    return rows;
  }

  std::string_view join_rows(const Names& rows) {
    joined_.clear();
    for (const std::string& row : rows) {
      joined_.end_at(store(joined_.room(sizeof(uint32_t)), static_cast<uint32_t>(row.size())));
      joined_.append(row);
    }
    return joined_.view();
  }

  const Context& context_;
  std::string step_;
  Table shape_;
  RowKey key_;
  Emitter emitter_;
  std::vector<size_t> columns_ = first_columns(shape_.fields.size());
  std::string rows_ = key_prefix("guard " + step_), clashes_ = key_prefix("clashes " + step_);
  Buffer packed_, joined_;
  bool may_clash_ = true;
  std::string watched_;  // the first clash
  std::chrono::steady_clock::time_point watched_since_;
};

}  // namespace

std::unique_ptr<ClashGuard> make_clash_guard(const Context& context, const Rows& input,
                                             const std::vector<size_t>& key) {
  return std::make_unique<Guard>(context, input, key);
}

}  // namespace penstock::stream
