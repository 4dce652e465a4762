// A join as of an event time. The right side keeps every version of a row, under its match and its time, newest
// first. The left keeps its rows under their match and time, each with the version that it was given.
#include "stream/stored_rows.h"

namespace penstock::stream {
namespace {

constexpr size_t kLeft = JoinLayout::kLeft, kRight = JoinLayout::kRight;
constexpr int64_t kNever = std::numeric_limits<int64_t>::min();

std::string with_time(std::string key, int64_t time) {
  append_ordered(time, key);
  return key;
}

class TemporalJoin : public JoinNode {
 public:
  TemporalJoin(const Context& context, JoinLayout layout, const Rows& left, const Rows& right,
               std::chrono::milliseconds delay)
      : JoinNode(context, std::move(layout), left),
        shapes_{left.shape, right.shape},
        name_(RowName::of(left, {})),
        version_name_(RowName::of(right, {})),
        is_history_(!right.identity.is_identified_by(layout_.sides[kRight].matched)),
        delay_(layout_.time_kind == Kind::date ? std::chrono::ceil<std::chrono::days>(delay).count()
                                               : std::chrono::microseconds(delay).count()) {}

  void push(size_t input, Batch& batch) override {
    read_keys(input, shapes_[input], batch);
    const auto stored = context_.state->get(clock_);
    latest_ = stored ? ordered_number(*stored) : kNever;
    for (size_t row = 0; row < batch.rows; ++row) {
      std::string match;
      const bool can_match = append_match(row, match) && !layout_.times(input).is_null(row);
      const auto time = layout_.times(input).get<int64_t>(row);
      if (input == kRight) {
        if (can_match) change_version(batch, row, match, time);
      } else if (can_match) {
        change_event(batch, row, match, time);
      } else {
        emit_left(alone(batch.changes[row]), pack(kLeft, batch, row, packed_), {});
      }
    }
    context_.state->put(clock_, with_time("", latest_));
    emitter_.flush();
  }

 private:
  // A left row as it is kept: the size of its packed form, that form, and its version.
  struct Event {
    static Event read(std::string_view bytes) {
      const auto size = load<uint32_t>(bytes.data());
      bytes.remove_prefix(sizeof size);
      return {bytes.substr(0, size), bytes.substr(size)};
    }
    [[nodiscard]] std::string bytes() const {
      std::string size(sizeof(uint32_t), '\0');
      store(size.data(), static_cast<uint32_t>(row.size()));
      return size.append(row).append(version);
    }
    std::string_view row, version;
  };

  std::string version_at(const std::string& match, int64_t time) {
    const auto found = context_.state->scan(versions_ + match, with_time(versions_ + match, ~time), 1);
    return found.empty() ? "" : found.front().value;
  }

  void change_event(const Batch& batch, size_t row, const std::string& match, int64_t time) {
    std::string key = with_time(events_ + match, time);
    name_.key.append(batch, row, key);
    const std::optional<std::string> stored(context_.state->get(key));
    const bool removes = is_removal(batch.changes[row]);
    if (!stored && removes) return;
    Counted counted = stored ? Counted::read(*stored) : Counted();
    const std::string fresh = stored ? "" : Event{pack(kLeft, batch, row, packed_), version_at(match, time)}.bytes();
    if (!stored) counted.bytes = fresh;
    counted.count += removes ? -1 : 1;
    counted.save(*context_.state, key, scratch_);
    if (!removes) latest_ = std::max(latest_, time);
    const Event event = Event::read(counted.bytes);
    emit_left(alone(batch.changes[row]), event.row, unwrap(event.version));
  }

  void change_version(const Batch& batch, size_t row, const std::string& match, int64_t time) {
    State& state = *context_.state;
    const auto key_at = [&](int64_t moment) { return with_time(versions_ + match, ~moment); };
    const Change change = batch.changes[row];
    const bool ends_row = is_removal(change) && !is_history_;
    // A row that moves between unioned tables may come before it goes.
    const bool has_twin = !is_history_ && version_name_.may_repeat && count_copy(match, is_removal(change));
    if (ends_row && has_twin) return;
    std::string next_match;
    if (ends_row && change == Change::before_update && append_match(row + 1, next_match) && next_match == match) return;
    if (ends_row) {
      // A delete has no event time of its own, so it holds for events later than any seen so far.
      state.put(key_at(std::min(std::max(time, latest_), INT64_MAX - 1) + 1), wrap({}));
      return;
    }
    std::string key = key_at(time);
    if (is_history_) version_name_.key.append(batch, row, key);  // two rows may have one time, if only for a moment
    if (is_history_ && version_name_.may_repeat && count_copy(key, is_removal(change))) return;
    if (is_removal(change)) {
      state.erase(key);
    } else {
      // A row that comes back is there from its own time on.
      const auto newest = state.scan(versions_ + match, versions_ + match, 1);
      if (!newest.empty() && newest.front().value.empty() && newest.front().key < key_at(time))
        state.erase(newest.front().key);
      state.put(key, wrap(pack(kRight, batch, row, packed_)));
    }
    if (context_.is_first_copy || static_cast<Int128>(latest_) - time <= delay_) revise(match, time);
  }

  // True if an equal row is there both before and after.
  bool count_copy(const std::string& version, bool removes) {
    const auto stored = context_.state->get(copies_ + version);
    const uint32_t before = stored ? Counted::read(*stored).count : 0;
    const uint32_t after = removes ? std::max(before, 1U) - 1 : before + 1;
    Counted{.count = after}.save(*context_.state, copies_ + version, scratch_);
    return before > 0 && after > 0;
  }

  void revise(const std::string& match, int64_t since) {
    const std::string prefix = events_ + match;
    for (std::string from = with_time(prefix, since);;) {
      const auto entries = context_.state->scan(prefix, from, 1024);
      if (entries.empty()) return;
      for (const auto& [key, value] : entries) {
        const Counted counted = Counted::read(value);
        const Event event = Event::read(counted.bytes);
        const std::string version = version_at(match, ordered_number(std::string_view(key).substr(prefix.size())));
        if (version == event.version) continue;
        Counted{counted.count, Event{event.row, version}.bytes()}.save(*context_.state, key, scratch_);
        for (uint32_t i = 0; i < counted.count; ++i)
          revise_left(event.row, unwrap(event.version), event.row, unwrap(version));
      }
      from = entries.back().key + '\0';
    }
  }

  std::array<Table, 2> shapes_;
  RowName name_, version_name_;
  bool is_history_;  // the right table has a row for each version, rather than one that is updated
  int64_t delay_;
  std::string events_ = key_prefix("events " + step_), versions_ = key_prefix("versions " + step_),
              copies_ = key_prefix("copies " + step_), clock_ = key_prefix("clock " + step_);
  int64_t latest_ = kNever;  // of the left's event times
  Buffer packed_, scratch_;
};

}  // namespace

std::unique_ptr<Step> make_temporal_join(const Context& context, JoinLayout layout, const Rows& left, const Rows& right,
                                         std::chrono::milliseconds delay) {
  return std::make_unique<TemporalJoin>(context, std::move(layout), left, right, delay);
}

}  // namespace penstock::stream
