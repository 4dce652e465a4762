// A join that asks the right table for its rows as they are now. Each left row keeps the answer that it got.
#include <fmt/format.h>

#include <unordered_map>

#include "core/cast.h"
#include "core/strings.h"
#include "core/value_check.h"
#include "core/value_text.h"
#include "sql/select.h"
#include "stream/stored_rows.h"

namespace penstock::stream {
namespace {

using Clock = std::chrono::steady_clock;

constexpr size_t kLeft = JoinLayout::kLeft, kRight = JoinLayout::kRight;
constexpr size_t kKeysAtOnce = 1000, kAnswerOverhead = 150;

class LookupJoin : public JoinNode {
 public:
  LookupJoin(const Context& context, JoinLayout layout, const Rows& left, Input& right, std::chrono::milliseconds cache)
      : JoinNode(context, std::move(layout), left),
        left_(left.shape),
        name_(RowName::of(left, {})),
        right_(right),
        feed_(right.feed_of_all()),
        cache_(cache) {}

  void push(size_t /*input*/, Batch& batch) override {
    read_keys(kLeft, left_, batch);
    Names matches(batch.rows);
    for (size_t row = 0; row < batch.rows; ++row) {
      if (is_removal(batch.changes[row]) || !append_match(row, matches[row])) matches[row].clear();
    }
    in_context(right_.step, "", [&] { prepare_answers(batch, matches); });
    for (size_t row = 0; row < batch.rows; ++row) {
      const Change change = batch.changes[row];
      const std::string right = count(batch, row, matches[row]);
      if (change == Change::before_update) {
        ++row;
        const std::string next = count(batch, row, matches[row]);
        revise_left(pack(kLeft, batch, row - 1, old_packed_), unwrap(right), pack(kLeft, batch, row, packed_),
                    unwrap(next));
      } else {
        emit_left(change, pack(kLeft, batch, row, packed_), unwrap(right));
      }
    }
    emitter_.flush();
  }

 private:
  struct Answer {
    std::string row;  // wrapped
    Clock::time_point time;
    size_t window = SIZE_MAX;  // the last that used it
  };

  // Adds or removes the left row, and returns its right row.
  std::string count(const Batch& batch, size_t row, const std::string& match) {
    std::string key = prefix_;
    name_.key.append(batch, row, key);
    const bool removes = is_removal(batch.changes[row]);
    const auto stored = removes || name_.may_repeat ? context_.state->get(key) : std::nullopt;
    const uint32_t had = stored ? Counted::read(*stored).count : 0;
    std::string right = stored          ? std::string(Counted::read(*stored).bytes)
                        : match.empty() ? ""
                                        : answers_.at(match).row;
    Counted{removes ? std::max(had, 1U) - 1 : had + 1, right}.save(*context_.state, key, scratch_);
    return right;
  }

  // The answers are noted before any target sees them, so that a window that is repeated gives the same rows.
  void prepare_answers(const Batch& batch, const Names& matches) {
    const Clock::time_point now = Clock::now();
    if (held_ > context_.slice_bytes * 4) {
      answers_.clear();
      held_ = 0;
      emptied_in_ = context_.window;
    }
    std::vector<size_t> unknown;
    std::vector<State::Entry> notes;
    for (size_t row = 0; row < batch.rows; ++row) {
      if (matches[row].empty()) continue;
      const auto [entry, is_new] = answers_.try_emplace(matches[row]);
      Answer& answer = entry->second;
      if (std::exchange(answer.window, context_.window) == context_.window) continue;
      if (is_new) held_ += kAnswerOverhead;
      const std::string note = prefix_ + matches[row];
      const bool may_be_noted = context_.replaying || emptied_in_ == context_.window;
      if (const auto noted = may_be_noted ? context_.state->recall(note) : std::nullopt) {
        set(answer, *noted);
        continue;
      }
      notes.push_back({.key = note});
      if (!is_new && now - answer.time < cache_) continue;
      set(answer, "");
      answer.time = now;
      unknown.push_back(row);
    }
    if (!unknown.empty())
      right_.options().endpoint ? ask_database(batch, matches, unknown) : ask_file(matches, unknown);
    for (State::Entry& note : notes) note.value = answers_.at(note.key.substr(prefix_.size())).row;
    if (!notes.empty()) context_.state->note(notes);
  }

  void set(Answer& answer, const std::string& row) {
    held_ += row.size() - answer.row.size();
    answer.row = row;
  }

  // Calls `visit(match, row)` for each row that the input gives now. It returns false for a second row of a match.
  template <typename Visit>
  void read_right(Visit visit) {
    const Pump pump{.counts_rows = false, .consume = [&](size_t /*lane*/, const Part& /*part*/, Batch& batch) {
                      transforms::Columns keys;
                      apply_to_good_rows(
                          batch, [&] { keys = layout_.keys_of(kRight, batch); },
                          [&] { context_.attempt.run.rejects.take({.step = step_, .shape = feed_.shape}, batch); });
                      for (size_t row = 0; row < batch.rows; ++row) {
                        std::string match;
                        if (append_match(keys, row, match) && !visit(match, wrap(pack(kRight, batch, row, packed_))))
                          throw repeated(batch, row);
                      }
                    }};
    pump.run(context_.attempt, whole_parts(feed_));
  }

  [[nodiscard]] Error repeated(const Batch& batch, size_t row) const {
    Table shape{.fields = feed_.shape.fields};
    for (const size_t column : layout_.sides[kRight].matched) shape.key.push_back(shape.fields[column].name);
    return Error(ErrorKind::failed, "a lookup found more than one row")
        .step(step_)
        .key(key_text(shape, batch, row))
        .hint("match on a unique key of the right side, or follow both sides without `lookup`");
  }

  // A file is read once for each start, into the state.
  void ask_file(const Names& matches, std::span<const size_t> rows) {
    State& state = *context_.state;
    const std::string prefix = key_prefix("file " + step_);
    if (!std::exchange(has_read_file_, true)) {
      state.for_each(prefix, [&](const State::Entry& entry) { state.erase(entry.key); });
      read_right([&](const std::string& match, const std::string& row) {
        if (state.get(prefix + match)) return false;
        state.put(prefix + match, row);
        return true;
      });
    }
    for (const size_t row : rows)
      set(answers_.at(matches[row]), std::string(state.get(prefix + matches[row]).value_or("")));
  }

  void ask_database(const Batch& batch, const Names& matches, std::span<const size_t> rows) {
    const Syntax syntax = syntax_of(*find_dialect(right_.options().endpoint->system));
    Schema fields;
    std::vector<Column> values;
    std::vector<Fault> faults;
    for (size_t i = 0; i < layout_.key_kinds.size(); ++i) {
      const size_t column = layout_.sides[kLeft].matched[i];
      const Type& type = left_.fields[column].type;
      const Field& field = fields.emplace_back(feed_.shape.fields[layout_.sides[kRight].matched[i]]);
      values.emplace_back().reset(layout_of(field.type.kind), batch.rows);
      cast_column(type, batch.columns[column], batch.rows, field, values.back(), faults);
      check_column(type, values.back(), batch.rows, field, faults);
    }
    // A key that the right's columns cannot hold is in none of its rows.
    std::vector<bool> fits(batch.rows, true);
    for (const Fault& fault : faults) fits[fault.row] = false;
    for (const auto some : rows | std::views::chunk(kKeysAtOnce)) {
      std::vector<Names> keys;
      std::unordered_map<std::string_view, Answer*> asked;
      for (const size_t row : some) {
        if (!fits[row]) continue;
        Names& key = keys.emplace_back();
        for (size_t i = 0; i < fields.size(); ++i) key.push_back(value_string(fields[i].type, values[i], row));
        asked.emplace(matches[row], &answers_.at(matches[row]));
      }
      if (keys.empty()) continue;
      const std::string& own = right_.options().filter;
      for (Origin::Piece& piece : right_.pieces)
        piece.scan.filter = (own.empty() ? "" : parenthesise(own) + " AND ") + has_one_of(syntax, fields, keys);
      // The server's collation may match more than we asked for.
      read_right([&](const std::string& match, const std::string& row) {
        const auto found = asked.find(match);
        if (found == asked.end()) return true;
        const bool is_first = found->second->row.empty();
        set(*found->second, row);
        return is_first;
      });
    }
  }

  Table left_;
  RowName name_;
  Input& right_;
  Feed feed_;
  std::chrono::milliseconds cache_;
  std::string prefix_ = key_prefix("lookup " + step_);
  std::unordered_map<std::string, Answer> answers_;  // by match
  size_t held_ = 0, emptied_in_ = SIZE_MAX;
  bool has_read_file_ = false;
  Buffer packed_, old_packed_, scratch_;
};

}  // namespace

std::unique_ptr<Step> make_lookup_join(const Context& context, JoinLayout layout, const Rows& left, Input& right,
                                       std::chrono::milliseconds cache) {
  return std::make_unique<LookupJoin>(context, std::move(layout), left, right, cache);
}

}  // namespace penstock::stream
