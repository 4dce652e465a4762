// Under each group's key lie its number of rows, the tally of each part, and the packed values of `by`.
#include <unordered_map>

#include "stream/accumulator.h"
#include "stream/stored_rows.h"
#include "transforms/opaque.h"
#include "transforms/shapes.h"

namespace penstock::stream {
namespace {

class Groups : public Grouping {
 public:
  Groups(const Context& context, const Rows& input, const Names& by, std::span<const transforms::AggregatePart> parts)
      : context_(context),
        step_(input.step),
        by_(transforms::find_fields(input.shape.fields, by)),
        keys_(transforms::opaque_keys(input.shape.fields, by_)) {
    for (const size_t column : by_) shape.fields.push_back(input.shape.fields[column]);
    places_ = first_columns(shape.fields.size());
    for (const auto& part : parts)
      shape.fields.push_back(accumulators_.emplace_back(part, input.shape.fields, step_).result());
    emitter_.emplace(context, shape.fields, exit);
  }

  void begin() override {
    if (!by_.empty() || context_.state->get(prefix_)) return;
    touch("");
    finish();
  }

  void push(size_t /*input*/, Batch& batch) override {
    transforms::Columns keys;
    for (transforms::OpaqueKey& key : keys_) keys.push_back(&key.bits(batch));
    std::string key;
    in_context(step_, "", [&] {
      for (size_t row = 0; row < batch.rows; ++row) {
        key.clear();
        for (size_t i = 0; i < keys.size(); ++i) append_ordered(shape.fields[i].type.kind, *keys[i], row, key);
        Group& group = touch(key).now;
        if (group.values.empty()) pack_row(batch, by_, row, group.values);
        const int sign = is_removal(batch.changes[row]) ? -1 : 1;
        group.rows += sign;
        for (size_t i = 0; i < accumulators_.size(); ++i)
          accumulators_[i].add(*context_.state, key, group.tallies[i], batch, row, sign);
      }
    });
    finish();
  }

 private:
  struct Group {
    int64_t rows = 0;
    std::vector<Tally> tallies;
    Buffer values;
  };
  struct Touched {
    std::string key;
    std::optional<std::string> before;  // as it was stored
    Group now;
  };

  [[nodiscard]] Group read(const std::optional<std::string>& stored) const {
    Group group{.tallies = std::vector<Tally>(accumulators_.size())};
    if (!stored) return group;
    group.rows = load<int64_t>(stored->data());
    std::string_view rest = std::string_view(*stored).substr(sizeof group.rows);
    for (size_t i = 0; i < accumulators_.size(); ++i) rest = accumulators_[i].load_from(rest, group.tallies[i]);
    group.values.append(rest);
    return group;
  }

  Touched& touch(const std::string& key) {
    const auto [place, is_new] = places_by_key_.try_emplace(key, touched_.size());
    if (is_new) {
      std::optional<std::string> stored(context_.state->get(prefix_ + key));
      Group group = read(stored);
      touched_.push_back({key, std::move(stored), std::move(group)});
    }
    return touched_[place->second];
  }

  void finish() {
    State& state = *context_.state;
    Buffer stored;
    for (auto& [key, before, now] : touched_) {
      stored.clear();
      stored.end_at(store(stored.room(sizeof now.rows), now.rows));
      for (size_t i = 0; i < accumulators_.size(); ++i) {
        accumulators_[i].settle(state, key, now.tallies[i]);
        accumulators_[i].save(now.tallies[i], stored);
      }
      stored.append(now.values.view());
      const bool exists = now.rows > 0 || by_.empty();
      if (exists ? before == stored.view() : !before) continue;
      exists ? state.put(prefix_ + key, stored.view()) : state.erase(prefix_ + key);
      if (before) emit(exists ? Change::before_update : Change::remove, read(before));
      if (exists) emit(before ? Change::after_update : Change::insert, now);
    }
    touched_.clear();
    places_by_key_.clear();
    emitter_->flush();
  }

  void emit(Change change, const Group& group) {
    emitter_->add(change, [&](Batch& batch, size_t row) {
      unpack_row(group.values.view(), places_, row, batch);
      for (size_t i = 0; i < accumulators_.size(); ++i)
        accumulators_[i].put(group.tallies[i], batch, by_.size() + i, row);
      return group.values.size();
    });
  }

  const Context& context_;
  std::string step_, prefix_ = key_prefix("groups " + step_);
  std::vector<size_t> by_, places_;
  std::vector<transforms::OpaqueKey> keys_;
  std::vector<Accumulator> accumulators_;
  std::optional<Emitter> emitter_;
  std::vector<Touched> touched_;  // in the order first seen, so that a repeated window gives the same rows
  std::unordered_map<std::string, size_t> places_by_key_;
};

}  // namespace

std::unique_ptr<Grouping> make_grouping(const Context& context, const Rows& input, const Names& by,
                                        std::span<const transforms::AggregatePart> parts) {
  return std::make_unique<Groups>(context, input, by, parts);
}

}  // namespace penstock::stream
