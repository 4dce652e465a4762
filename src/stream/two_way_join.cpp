// A join that follows both sides. Each side keeps its rows under their match, then their name.
#include <fmt/format.h>

#include "stream/stored_rows.h"

namespace penstock::stream {
namespace {

class TwoWayJoin : public JoinNode {
 public:
  TwoWayJoin(const Context& context, JoinLayout layout, const Rows& left, const Rows& right)
      : JoinNode(context, std::move(layout), left),
        sides_{side_of(JoinLayout::kLeft, left), side_of(JoinLayout::kRight, right)} {}

  void push(size_t input, Batch& batch) override {
    own_ = input;
    read_keys(own_, sides_[own_].shape, batch);
    for (size_t row = 0; row < batch.rows; ++row) {
      read(batch, row, first_);
      if (batch.changes[row] != Change::before_update) {
        is_removal(batch.changes[row]) ? remove(first_) : insert(first_);
        continue;
      }
      read(batch, ++row, second_);
      if (first_.match == second_.match) {
        update(first_, second_);
      } else {
        remove(first_);
        insert(second_);
      }
    }
    emitter_.flush();
  }

  // Only for a side whose rows all come from that one table.
  void truncate(size_t input, const Label& /*label*/) override {
    own_ = input;
    const std::string& prefix = sides_[own_].prefix;
    context_.state->for_each(prefix, [&](const State::Entry& entry) {
      const Counted stored = Counted::read(entry.value);
      first_.key = entry.key;
      first_.match = entry.key.substr(prefix.size());
      first_.can_match = cut_to_match(first_.match);
      first_.packed.clear();
      first_.packed.append(stored.bytes);
      for (uint32_t i = 0; i < stored.count; ++i) remove(first_);
    });
    emitter_.flush();
  }

 private:
  struct Side {
    Table shape;
    std::string prefix;
    RowName name;
  };
  struct Row {
    bool can_match = false;
    std::string match, key;
    Buffer packed;
  };

  [[nodiscard]] Side side_of(size_t side, const Rows& rows) const {
    return {rows.shape, key_prefix(fmt::format("join {} {}", side, step_)),
            RowName::of(rows, layout_.sides[side].matched)};
  }

  void read(const Batch& batch, size_t index, Row& row) const {
    row.match.clear();
    row.can_match = append_match(index, row.match);
    row.key.assign(sides_[own_].prefix).append(row.match);
    sides_[own_].name.key.append(batch, index, row.key);
    pack(own_, batch, index, row.packed);
  }

  // Takes the row's name off a stored key. False if a part of the match is NULL.
  bool cut_to_match(std::string& key) const {
    bool is_whole = true;
    size_t end = 0;
    for (const Kind kind : layout_.key_kinds) {
      is_whole &= key[end] != '\0';
      end += ordered_size(kind, std::string_view(key).substr(end));
    }
    key.resize(end);
    return is_whole;
  }

  void count(const Row& row, int by) {
    if (!row.can_match && !layout_.sides[own_].is_kept) return;
    uint32_t had = by < 0 ? 1 : 0;
    if (sides_[own_].name.may_repeat) {
      const auto stored = context_.state->get(row.key);
      had = stored ? Counted::read(*stored).count : had;
    }
    Counted{had + by, row.packed.view()}.save(*context_.state, row.key, scratch_);
  }

  // Whether the other side's rows of that match have none here, if that matters to them.
  bool are_others_alone(const Row& row) {
    if (!layout_.sides[1 - own_].is_kept || !row.can_match) return false;
    const std::string prefix = sides_[own_].prefix + row.match;
    return sides_[own_].name.key.empty() ? !context_.state->get(prefix)
                                         : context_.state->scan(prefix, prefix, 1).empty();
  }

  // Visits the other side's rows that match; if there are none and this side's rows stay, visits nothing once.
  template <typename Visit>
  void for_each_partner(const Row& row, Visit visit) {
    bool has_any = false;
    const auto visit_all = [&](std::string_view value) {
      const Counted partner = Counted::read(value);
      for (uint32_t i = 0; i < partner.count; ++i) visit(Packed(partner.bytes));
      has_any = true;
    };
    const Side& other = sides_[1 - own_];
    probe_.assign(other.prefix).append(row.match);
    if (row.can_match && !other.name.key.empty()) {
      context_.state->for_each(probe_, [&](const State::Entry& entry) { visit_all(entry.value); });
    } else if (const auto stored = row.can_match ? context_.state->get(probe_) : std::nullopt) {
      visit_all(partner_.assign(*stored));
    }
    if (!has_any && layout_.sides[own_].is_kept) visit(Packed());
  }

  void emit_pair(Change change, Packed own, Packed partner) {
    own_ == JoinLayout::kLeft ? emit(change, own, partner) : emit(change, partner, own);
  }

  void emit_update(Packed before, Packed after, Packed partner) {
    emit_pair(Change::before_update, before, partner);
    emit_pair(Change::after_update, after, partner);
  }

  void insert(const Row& row) {
    const bool were_alone = are_others_alone(row);
    count(row, 1);
    for_each_partner(row, [&](Packed partner) {
      were_alone&& partner ? emit_update({}, row.packed.view(), partner)
                           : emit_pair(Change::insert, row.packed.view(), partner);
    });
  }

  void remove(const Row& row) {
    count(row, -1);
    const bool are_alone = are_others_alone(row);
    for_each_partner(row, [&](Packed partner) {
      are_alone&& partner ? emit_update(row.packed.view(), {}, partner)
                          : emit_pair(Change::remove, row.packed.view(), partner);
    });
  }

  void update(const Row& before, const Row& after) {
    if (before.packed.view() == after.packed.view()) return;
    if (before.key != after.key || sides_[own_].name.may_repeat) count(before, -1);
    count(after, 1);
    for_each_partner(after, [&](Packed partner) { emit_update(before.packed.view(), after.packed.view(), partner); });
  }

  std::array<Side, 2> sides_;
  size_t own_ = 0;  // the side whose changes are being applied
  Row first_, second_;
  std::string probe_, partner_;
  Buffer scratch_;
};

}  // namespace

std::unique_ptr<Step> make_two_way_join(const Context& context, JoinLayout layout, const Rows& left,
                                        const Rows& right) {
  return std::make_unique<TwoWayJoin>(context, std::move(layout), left, right);
}

}  // namespace penstock::stream
