// Under each key lie the rows that have it, oldest first, each after its size. A target gets the newest.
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
    State& state = *context_.state;
    for (size_t row = 0; row < batch.rows; ++row) {
      std::string key;
      key_.append(batch, row, key);
      packed_.clear();
      pack_row(batch, columns_, row, packed_);
      Names rows = split_rows(state.get(rows_ + key).value_or(""));
      const size_t had = rows.size();
      if (!is_removal(batch.changes[row])) {
        rows.emplace_back(packed_.view());
      } else if (had > 0) {
        const auto same = std::ranges::find(rows, packed_.view());
        rows.erase(same == rows.end() ? rows.begin() : same);
      }
      rows.empty() ? state.erase(rows_ + key) : state.put(rows_ + key, join_rows(rows));
      if (std::max(had, rows.size()) > 1) {
        rows.size() > 1 ? state.put(clashes_ + key, rows.back()) : state.erase(clashes_ + key);
        may_clash_ = true;
      }
      const std::string_view newest = rows.empty() ? packed_.view() : rows.back();
      emitter_.add(rows.empty() ? Change::remove : Change::insert, [&](Batch& out, size_t at) {
        unpack_row(newest, columns_, at, out);
        return newest.size();
      });
    }
    emitter_.flush();
  }

  void truncate(const Label& /*label*/) override {
    throw Error(ErrorKind::failed,
                "one of several unioned tables was truncated, and nothing tells which rows were its own")
        .step(step_)
        .hint("run the stream again with --restart");
  }

  void check() override {
    if (!std::exchange(may_clash_, false)) return;
    const auto found = context_.state->scan(clashes_, clashes_, 1);
    if (found.empty()) return;
    Batch row;
    row.reset(shape_.fields, {});
    unpack_row(found.front().value, columns_, 0, row);
    throw Error(ErrorKind::failed, "two of the unioned tables hold this key, so one row would overwrite the other")
        .step(step_)
        .key(key_text(shape_, row, 0))
        .hint("add source_table_field to the input, make that column part of the target's key, and run with --restart");
  }

 private:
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
  std::vector<size_t> columns_ = all_columns(shape_.fields);
  std::string rows_ = key_prefix("guard " + step_), clashes_ = key_prefix("clashes " + step_);
  Buffer packed_, joined_;
  bool may_clash_ = false;
};

}  // namespace

std::unique_ptr<ClashGuard> make_clash_guard(const Context& context, const Rows& input,
                                             const std::vector<size_t>& key) {
  return std::make_unique<Guard>(context, input, key);
}

}  // namespace penstock::stream
