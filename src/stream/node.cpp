#include "stream/node.h"

#include <algorithm>
#include <numeric>

namespace penstock::stream {

void Exit::send(Batch& batch) const {
  if (batch.rows == 0) return;
  if (count_) count_(batch.rows - std::ranges::count(batch.changes, Change::before_update));
  for (size_t i = 0; i < readers_.size(); ++i) {
    const auto [node, input] = readers_[i];
    if (i + 1 == readers_.size()) return node->push(input, batch);
    Batch copy = batch;
    node->push(input, copy);
  }
}

void Exit::truncate(const Label& label) const {
  for (const auto& [node, input] : readers_) node->truncate(input, label);
}

Emitter::Emitter(const Context& context, Schema fields, const Exit& exit)
    : fields_(std::move(fields)),
      exit_(exit),
      slot_bytes_(8 * fields_.size() + 1),
      most_bytes_(context.slice_bytes / 4) {
  batch_.reset(fields_, {});
}

void Emitter::flush() {
  if (batch_.rows == 0) return;
  exit_.send(batch_);
  batch_ = Batch();
  batch_.reset(fields_, {});
  bytes_ = 0;
}

void keep_changes(Batch& batch, std::span<const uint32_t> selected) {
  for (size_t i = 0; i < selected.size(); ++i) {
    Change& change = batch.changes[selected[i]];
    const bool has_next = i + 1 < selected.size() && selected[i + 1] == selected[i] + 1;
    const bool has_last = i > 0 && selected[i - 1] + 1 == selected[i];
    if (change == Change::before_update ? !has_next : !has_last) change = alone(change);
  }
  batch.keep(selected);
}

std::vector<uint32_t> good_rows(const Batch& batch, const std::function<void(const Fault&)>& visit) {
  std::vector<bool> is_bad(batch.rows);
  for (const Fault& fault : batch.faults) {
    if (!is_bad[fault.row]) visit(fault);
    is_bad[fault.row] = true;
  }
  std::vector<uint32_t> good;
  for (uint32_t row = 0; row < batch.rows; ++row) {
    if (!is_bad[row]) good.push_back(row);
  }
  return good;
}

void reject_changes(const Context& context, const Place& place, Batch& batch) {
  const std::vector<uint32_t> good = good_rows(batch, [&](const Fault& fault) {
    if (!is_removal(batch.changes[fault.row])) context.attempt.run.rejects.add(place, batch, fault);
  });
  keep_changes(batch, good);
}

}  // namespace penstock::stream
