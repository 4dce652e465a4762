#include "connectors/milvus/writers.h"

#include <algorithm>
#include <deque>
#include <future>
#include <ranges>

#include "connectors/milvus/query.h"
#include "core/strings.h"

namespace penstock::milvus {
namespace {

constexpr size_t kMostInFlight = 4;

// Leaves the last row of each key, and returns the hashes of the keys in ascending order.
std::vector<uint64_t> keep_last_rows(Batch& rows) {
  const Column& keys = rows.columns.front();
  std::vector<std::pair<uint64_t, uint32_t>> hashed(rows.rows);
  for (uint32_t row = 0; row < rows.rows; ++row) hashed[row] = {hash_bytes(key_bytes(keys, row)), row};
  std::ranges::sort(hashed);
  std::vector<uint32_t> last;
  for (auto each = hashed.begin(); each != hashed.end(); ++each) {
    auto later = std::next(each);
    while (later != hashed.end() && later->first == each->first &&
           key_bytes(keys, later->second) != key_bytes(keys, each->second))
      ++later;
    if (later == hashed.end() || later->first != each->first) last.push_back(each->second);
  }
  if (last.size() < rows.rows) {
    std::ranges::sort(last);
    rows.keep(last);
  }
  return std::views::keys(hashed) | std::ranges::to<std::vector>();
}

// Closes batches, and sends each on a lane of its own. A batch waits for any in flight that has one of its keys, so a
// key is in one lane at a time and its rows arrive in order.
class BatchWriter : public Writer {
 public:
  BatchWriter(std::shared_ptr<Delivery> delivery, const WritePlan& plan, Lanes& lanes)
      : delivery_(std::move(delivery)),
        lanes_(lanes),
        upsert_(plan.upsert),
        most_rows_(plan.batch.rows == 0 ? kDefaultBatch.rows : plan.batch.rows),
        // A batch is held twice, as columns and as a request.
        most_bytes_in_flight_(lanes.context.memory / 4),
        most_bytes_(
            std::min(plan.batch.bytes == 0 ? kDefaultBatch.bytes : plan.batch.bytes, most_bytes_in_flight_ / 2)) {
    for (const FieldSchema* field : delivery_->fields()) {
      const auto mapped = std::ranges::find(plan.fields, field->name, &Field::name);
      sources_.push_back(mapped == plan.fields.end() ? std::nullopt
                                                     : std::optional<size_t>(mapped - plan.fields.begin()));
      shape_.push_back(field->to_field({}));
    }
    pending_.reset(shape_, {});
  }

  void write(const Batch& batch, size_t begin, size_t end) override {
    const Column* objects =
        delivery_->fields().back()->is_dynamic() ? &pack_dynamic_fields(batch, begin, end) : nullptr;
    for (const size_t first = begin; begin < end;) {
      const size_t stop = end_of_slice(batch, begin, end);
      if (stop == begin) {
        send_pending();
        continue;
      }
      pending_.grow(stop - begin);
      for (size_t i = 0; i < shape_.size(); ++i) {
        objects != nullptr&& i + 1 == shape_.size()
            ? pending_.columns[i].copy_rows(pending_.rows, *objects, begin - first, stop - first)
            : pending_.columns[i].copy_rows(pending_.rows, batch.columns[sources_[i].value()], begin, stop);
      }
      pending_.rows += stop - begin;
      pending_bytes_ += batch.bytes(begin, stop);
      begin = stop;
    }
    if (pending_.rows == most_rows_) send_pending();
  }

  void flush() override {
    if (pending_.rows > 0) send_pending();
    while (!in_flight_.empty()) finish_oldest();
    rows_sent_ = 0;
    if (upsert_) delivery_->expect_other_writers();  // a stream's writer lives for long
  }

 private:
  struct InFlight {
    std::unique_ptr<Lane> lane;
    std::vector<uint64_t> keys;
    size_t first_row, bytes;
    std::future<void> done;  // last, as its destructor waits for the work on the others
  };

  const Column& pack_dynamic_fields(const Batch& batch, size_t begin, size_t end) {
    const DynamicFields& dynamic = delivery_->dynamic_fields();
    const Column* whole = sources_.back() ? &batch.columns[*sources_.back()] : nullptr;
    objects_.reset(Layout::bytes, end - begin);
    for (size_t row = begin; row < end; ++row) {
      const std::string_view given = whole == nullptr || whole->is_null(row) ? "{}" : whole->bytes(row);
      if (dynamic.empty()) {
        objects_.set_bytes(row - begin, given);
        continue;
      }
      dynamic.pack(batch, row, objects_.heap());
      dynamic.add_others(given, objects_.heap());
      objects_.end_bytes(row - begin);
      try {
        check_dynamic_size(objects_, row - begin);
      } catch (Error& error) {
        throw error.row(rows_sent_ + pending_.rows + row - begin);
      }
    }
    return objects_;
  }

  // As many rows as the pending batch has room for, and one at least if it is empty.
  [[nodiscard]] size_t end_of_slice(const Batch& batch, size_t begin, size_t end) const {
    const auto fits = [&](size_t stop) { return pending_bytes_ + batch.bytes(begin, stop) <= most_bytes_; };
    const auto stops = std::views::iota(begin + 1, begin + std::min(end - begin, most_rows_ - pending_.rows) + 1);
    const auto fitting = static_cast<size_t>(std::ranges::partition_point(stops, fits) - stops.begin());
    return begin + std::max<size_t>(fitting, pending_.rows == 0 ? 1 : 0);
  }

  [[nodiscard]] bool must_wait(const InFlight& next) const {
    size_t bytes = next.bytes;
    for (const InFlight& earlier : in_flight_) {
      bytes += earlier.bytes;
      if (std::ranges::any_of(next.keys, [&](uint64_t key) { return std::ranges::binary_search(earlier.keys, key); }))
        return true;
    }
    return in_flight_.size() == kMostInFlight || (!in_flight_.empty() && bytes > most_bytes_in_flight_);
  }

  void send_pending() {
    InFlight next{.first_row = rows_sent_, .bytes = std::exchange(pending_bytes_, 0)};
    rows_sent_ += pending_.rows;
    if (upsert_) next.keys = keep_last_rows(pending_);
    while (must_wait(next)) finish_oldest();
    if (lanes_.idle.empty()) lanes_.idle.push_back(std::make_unique<Lane>(lanes_.endpoint, lanes_.context));
    next.lane = std::move(lanes_.idle.back());
    lanes_.idle.pop_back();
    std::swap(next.lane->rows, pending_);
    pending_.reset(shape_, {});
    next.done = std::async(std::launch::async, [delivery = delivery_.get(), &lane = *next.lane] {
      delivery->send(lane.connection, lane.rows, lane.scratch);
    });
    in_flight_.push_back(std::move(next));
  }

  void finish_oldest() {
    InFlight oldest = std::move(in_flight_.front());
    in_flight_.pop_front();
    oldest.done.wait();
    lanes_.idle.push_back(std::move(oldest.lane));
    try {
      oldest.done.get();
    } catch (const Error& error) {
      in_flight_.clear();  // waits, so that nothing is still being written when the engine acts on the error
      Error placed(error.kind(), error.parts().message);
      placed.column(error.parts().column).hint(error.parts().hint).code(error.parts().code);
      throw error.parts().row ? placed.row(oldest.first_row + *error.parts().row) : placed;
    }
  }

  std::shared_ptr<Delivery> delivery_;
  Lanes& lanes_;
  bool upsert_;
  size_t most_rows_, most_bytes_in_flight_, most_bytes_;
  Schema shape_;
  std::vector<std::optional<size_t>> sources_;  // the plan's column for each of shape_
  Column objects_;
  Batch pending_;
  size_t pending_bytes_ = 0, rows_sent_ = 0;  // since the last flush
  std::deque<InFlight> in_flight_;
};

class Remover : public Writer {
 public:
  Remover(Connection& connection, Collection collection, std::string partition, Tally& tally)
      : connection_(connection), collection_(std::move(collection)), partition_(std::move(partition)), tally_(tally) {}

  void write(const Batch& batch, size_t begin, size_t end) override {
    for (; begin < end; begin += kKeysAtOnce) {
      tally_.timestamp = delete_keys(connection_, collection_, partition_, batch.columns.front(), begin,
                                     std::min(end, begin + kKeysAtOnce));
    }
  }
  void flush() override {}

 private:
  Connection& connection_;
  Collection collection_;
  std::string partition_;
  Tally& tally_;
};

}  // namespace

std::unique_ptr<Writer> make_writer(std::shared_ptr<Delivery> delivery, const WritePlan& plan, Lanes& lanes) {
  return std::make_unique<BatchWriter>(std::move(delivery), plan, lanes);
}

std::unique_ptr<Writer> make_remover(Connection& connection, Collection collection, std::string partition,
                                     Tally& tally) {
  return std::make_unique<Remover>(connection, std::move(collection), std::move(partition), tally);
}

}  // namespace penstock::milvus
