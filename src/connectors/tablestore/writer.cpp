// Rows gather in a window that holds no key twice. One window is on its way while the next fills, so the changes to a
// key arrive in their order.
#include "connectors/tablestore/writer.h"

#include <fmt/format.h>
#include <algorithm>
#include <future>
#include <unordered_map>

namespace penstock::tablestore {
namespace {

constexpr size_t kWindowRows = 12'800, kMostRowBytes = size_t{4} << 20;

class WindowWriter : public Writer {
 public:
  WindowWriter(std::shared_ptr<Delivery> delivery, const WritePlan& plan, Operation operation, size_t memory)
      : delivery_(std::move(delivery)), operation_(operation), limits_(plan.batch), most_bytes_(memory / 2) {
    const Names& key = delivery_->table().key;
    for (const std::string& name : key) key_columns_.push_back(require_field(plan.fields, name, "the row"));
    for (const Field& field : plan.fields) {
      if (!std::ranges::contains(key, field.name)) attributes_.push_back(codecs_.size());
      codecs_.emplace_back(field);
    }
  }

  void write(const Batch& batch, size_t begin, size_t end) override {
    for (size_t row = begin; row < end; ++row) {
      RowChange change = encode(batch, row);
      ++rows_since_flush_;
      // An insert's repeated key goes in the next window, where the notes find it out.
      const bool is_full = window_.size() == kWindowRows || bytes_ >= most_bytes_;
      if (is_full || (operation_ == Operation::insert && places_.contains(change.key))) send_window();
      bytes_ += 2 * change.key.size() + change.change.size();
      const size_t place = places_.try_emplace(change.key, window_.size()).first->second;
      (place == window_.size() ? window_.emplace_back() : window_[place]) = std::move(change);
    }
  }

  void flush() override {
    if (!window_.empty()) send_window();
    if (sending_.valid()) sending_.get();
    rows_since_flush_ = 0;
  }

 private:
  RowBuilder start_row(const Batch& batch, size_t row) {
    scratch_.clear();
    RowBuilder builder(scratch_);
    for (const size_t column : key_columns_) builder.add_key(codecs_[column].encode(batch.columns[column], row));
    return builder;
  }

  RowChange encode(const Batch& batch, size_t row) {
    start_row(batch, row).finish();
    RowChange change{.operation = operation_, .key = std::string(scratch_.view()), .origin = rows_since_flush_};
    RowBuilder builder = start_row(batch, row);
    bool has_values = false;
    for (const size_t column : attributes_) {
      if (batch.columns[column].is_null(row)) {
        if (operation_ == Operation::update) builder.clear_attribute(codecs_[column].name());
        continue;
      }
      const Cell cell = codecs_[column].encode(batch.columns[column], row);
      if (cell.payload.size() > kMostValueBytes)
        throw too_large("value", cell.payload.size(), "2").column(codecs_[column].name());
      builder.add_attribute(cell);
      has_values = true;
    }
    builder.finish(operation_ == Operation::remove);
    if (scratch_.size() > kMostRowBytes) throw too_large("row", scratch_.size(), "4");
    if (operation_ == Operation::update && !has_values)
      change.operation = attributes_.empty() ? Operation::ensure : Operation::clear;
    change.change = scratch_.view();
    return change;
  }

  [[nodiscard]] Error too_large(const char* what, size_t bytes, const char* megabytes) const {
    return Error(ErrorKind::data,
                 fmt::format("the {} takes {} bytes, and Tablestore allows {} MB", what, bytes, megabytes))
        .row(rows_since_flush_);
  }

  void send_window() {
    if (sending_.valid()) sending_.get();
    sending_ =
        std::async(std::launch::async, [this, rows = std::exchange(window_, {})] { delivery_->send(rows, limits_); });
    places_.clear();
    bytes_ = 0;
  }

  std::shared_ptr<Delivery> delivery_;
  Operation operation_;
  BatchLimits limits_;
  size_t most_bytes_;
  std::vector<CellCodec> codecs_;
  std::vector<size_t> key_columns_, attributes_;
  Buffer scratch_;
  std::vector<RowChange> window_;
  std::unordered_map<std::string, size_t> places_;  // of the keys in the window
  size_t bytes_ = 0, rows_since_flush_ = 0;
  std::future<void> sending_;  // last, as its destructor waits for work that uses the others
};

}  // namespace

std::unique_ptr<Writer> make_writer(std::shared_ptr<Delivery> delivery, const WritePlan& plan, Operation operation,
                                    size_t memory) {
  return std::make_unique<WindowWriter>(std::move(delivery), plan, operation, memory);
}

}  // namespace penstock::tablestore
