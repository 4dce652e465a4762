#include "connectors/duckdb/staging_table.h"

namespace penstock::duckdb {

std::vector<const Column*> columns_of(const Batch& batch) {
  std::vector<const Column*> columns;
  columns.reserve(batch.columns.size());
  for (const Column& column : batch.columns) columns.push_back(&column);
  return columns;
}

StagingTable::StagingTable(const Session& session, Schema fields)
    : budget_(session.budget()), lent_(std::move(fields), [this] { return start_pass(); }) {
  clear();
}

void StagingTable::add(std::span<const Column* const> columns, size_t begin, size_t end) {
  if (is_worth_lending(last_)) put_aside_last();
  last_.grow(end - begin);
  for (size_t i = 0; i < last_.columns.size(); ++i) last_.columns[i].copy_rows(last_.rows, *columns[i], begin, end);
  last_.rows += end - begin;
  rows_ += end - begin;
}

void StagingTable::put_aside_last() {
  const size_t bytes = last_.bytes(0, last_.rows);
  bytes_ += bytes;
  if (bytes / last_.rows > budget_ / c::kChunkRows) large_bytes_ += bytes;
  if (bytes_ <= budget_ / 8) {
    kept_.push_back(std::move(last_));
    last_ = {};
  } else {
    if (!file_) file_.emplace();
    pack_rows(last_, packed_);
    stored_.push_back(file_->append(packed_));
  }
  last_.reset(fields(), {});
}

LentRows::Pass StagingTable::start_pass() const {
  return [this, next = size_t{0}, packed = PackedRows(), batch = Batch()] mutable -> const Batch* {
    const size_t index = next++, before_last = kept_.size() + stored_.size();
    if (index < kept_.size()) return &kept_[index];
    if (index >= before_last) return index == before_last ? &last_ : nullptr;
    file_->read(stored_[index - kept_.size()], packed);
    unpack_rows(packed, fields(), batch);
    return &batch;
  };
}

void StagingTable::clear() {
  rows_ = bytes_ = large_bytes_ = 0;
  kept_.clear();
  stored_.clear();
  file_.reset();
  last_.reset(fields(), {});
}

}  // namespace penstock::duckdb
