#include "engine/pump.h"

#include <algorithm>
#include <deque>
#include <ranges>

namespace penstock {
namespace {

// A plain copy's batch stays in the processor's cache. A step's larger one spreads the cost of calling DuckDB.
constexpr BatchLimits kCopyBatch = {.rows = 8192, .bytes = size_t{384} << 10};
constexpr BatchLimits kTransformBatch = {.rows = 65536, .bytes = size_t{8} << 20};

// The parts of one branch.
class BranchPump {
 public:
  BranchPump(const Pump& pump, Attempt& attempt, std::span<const Part> parts)
      : pump_(pump), attempt_(attempt), parts_(parts), branch_(*parts.front().branch), origin_(*branch_.origin) {
    limits_ = branch_.stages.empty() ? kCopyBatch : kTransformBatch;
    limits_.bytes =
        std::min(limits_.bytes, attempt.run.settings.memory / 14 / std::max(pump.max_readers, pump.min_lanes));
    if (origin_.batch_rows != 0) limits_.rows = origin_.batch_rows;
  }

  void run() {
    const size_t wanted = std::min(pump_.max_readers, parts_.size());
    auto readers = in_context(origin_.step, "", [&] { return origin_.readers(wanted, pump_.owner); });
    readers =
        pump_.only_reader ? readers.subspan(*pump_.only_reader, 1) : readers.first(std::min(wanted, readers.size()));
    for (const auto& reader : readers) taps_.emplace_back().reader = reader.get();
    attempt_.in_parallel(std::max(taps_.size(), pump_.min_lanes), [this](size_t lane) { run_lane(lane); });
  }

 private:
  struct Tap {
    std::mutex mutex;
    Reader* reader = nullptr;
    const Part* part = nullptr;
    int64_t rows = 0;  // of that part
  };
  struct Drawn {
    const Part* part = nullptr;
    std::optional<int64_t> total;  // set when the part has ended
  };

  Drawn draw(Tap& tap, Batch& batch) {
    const std::scoped_lock lock(tap.mutex);
    const bool starts = tap.part == nullptr;
    if (starts) {
      const size_t next = next_part_++;
      if (next >= parts_.size()) return {};
      tap.part = &parts_[next];
      tap.rows = 0;
    }
    const Part& part = *tap.part;
    batch.reset(branch_.start.fields, limits_);
    const bool more = in_context(origin_.step, part.scan().table.name.display(), [&] {
      attempt_.watchdog.throw_if_interrupted();
      if (starts) tap.reader->start(part.scan(), part.split);
      return tap.reader->read(batch);
    });
    tap.rows += static_cast<int64_t>(batch.rows);
    if (more) return {.part = &part};
    tap.part = nullptr;
    return {.part = &part, .total = tap.rows};
  }

  void run_lane(size_t lane) {
    std::vector<std::unique_ptr<RowOperator>> operators;
    for (const Stage& stage : branch_.stages)
      operators.push_back(in_context(stage.step, "", [&] { return stage.transform->open(); }));
    Batch batch;
    while (!pump_.has_enough || !pump_.has_enough()) {
      const Drawn drawn = draw(taps_[lane % taps_.size()], batch);
      if (drawn.part == nullptr) break;
      admit(*drawn.part, batch);
      for (size_t i = 0; i < operators.size(); ++i) transform(branch_.stages[i], *operators[i], *drawn.part, batch);
      if (batch.rows > 0) pump_.consume(lane, *drawn.part, batch);
      if (drawn.total && pump_.part_ended) pump_.part_ended(lane, *drawn.part, *drawn.total);
    }
    if (pump_.lane_ended) pump_.lane_ended(lane);
  }

  void admit(const Part& part, Batch& batch) {
    if (const auto& label = origin_.pieces[part.piece].label) {
      for (size_t row = 0; row < batch.rows; ++row) batch.columns.back().set_bytes(row, *label);
    }
    if (origin_.is_input && pump_.counts_rows) {
      attempt_.run.progress.rows_read += static_cast<int64_t>(batch.rows);
      attempt_.run.progress.bytes_read += static_cast<int64_t>(batch.bytes(0, batch.rows));
    }
    if (!batch.faults.empty()) reject(origin_.step, branch_.start, part, batch);
    origin_.sift(part.piece, batch);
    if (!origin_.replays) count(origin_.step, batch);
  }

  void count(const std::string& edge, const Batch& batch) {
    if (pump_.counts_rows) attempt_.run.progress.steps.add(edge, batch.rows);
  }

  void transform(const Stage& stage, RowOperator& step, const Part& part, Batch& batch) {
    apply_to_good_rows(
        batch, [&] { in_context(stage.step, "", [&] { step.apply(batch); }); },
        [&] { reject(stage.step, stage.input, part, batch); });
    count(stage.edge, batch);
  }

  void reject(const std::string& step, const Table& shape, const Part& part, Batch& batch) {
    const Place place{.owner = pump_.owner, .step = step, .table = part.scan().table.name.display(), .shape = shape};
    attempt_.run.rejects.take(place, batch);
  }

  const Pump& pump_;
  Attempt& attempt_;
  std::span<const Part> parts_;
  const Branch& branch_;
  Origin& origin_;
  BatchLimits limits_;
  std::deque<Tap> taps_;
  std::atomic<size_t> next_part_ = 0;
};

// To those who take the rows, they all still come from `part`.
void pump_instead(const Pump& pump, Attempt& attempt, const Part& part, Feed feed) {
  for (Branch& branch : feed.branches) branch.stages.append_range(part.branch->stages);
  if (const size_t rows = part.branch->origin->batch_rows; rows != 0) feed.limit_batches(rows);
  Pump inner = pump;
  inner.consume = [&](size_t lane, const Part& /*actual*/, Batch& batch) { pump.consume(lane, part, batch); };
  inner.part_ended = nullptr;
  inner.run(attempt, plan_parts(feed, pump.max_readers));
}

}  // namespace

size_t lanes_for(const Settings& settings, const Table& shape) {
  // A row is held as it came off the wire, decoded, encoded and in the driver, with room for each to have grown.
  const auto row_bytes = static_cast<size_t>(shape.bytes / std::max<int64_t>(shape.rows, 1));
  const size_t lane_bytes = (size_t{12} << 20) + 10 * row_bytes;
  return std::clamp<size_t>(settings.memory / lane_bytes, 1, settings.concurrency);
}

std::vector<Part> plan_parts(const Feed& feed, size_t lanes) {
  std::vector<Part> parts;
  for (const Branch& branch : feed.branches) {
    for (const size_t piece : branch.pieces) {
      for (Split& split : branch.origin->plan(piece, lanes, false)) parts.push_back({&branch, piece, std::move(split)});
    }
  }
  return parts;
}

std::vector<Part> whole_parts(const Feed& feed) {
  std::vector<Part> parts;
  for (const Branch& branch : feed.branches) {
    for (const size_t piece : branch.pieces) parts.push_back({&branch, piece, Split{}});
  }
  return parts;
}

void Pump::run(Attempt& attempt, std::span<const Part> parts) const {
  for (const auto of_branch :
       parts | std::views::chunk_by([](const Part& a, const Part& b) { return a.branch == b.branch; })) {
    if (has_enough && has_enough()) return;
    Origin& origin = *of_branch.front().branch->origin;
    if (const Feed* same_rows = in_context(origin.step, "", [&] { return origin.short_cut(owner); })) {
      pump_instead(*this, attempt, of_branch.front(), *same_rows);
    } else {
      BranchPump(*this, attempt, {of_branch.begin(), of_branch.end()}).run();
    }
  }
}

}  // namespace penstock
