#include "engine/gathering.h"

#include "engine/input.h"
#include "engine/pump.h"
#include "transforms/steps.h"

namespace penstock {
namespace {

class ResultReader : public Reader {
 public:
  explicit ResultReader(TableTransform& transform) : transform_(transform) {}
  void start(const Scan& /*scan*/, const Split& /*split*/) override {}
  bool read(Batch& batch) override { return transform_.read(batch); }

 private:
  TableTransform& transform_;
};

constexpr size_t kLeastBatchRows = 256, kMostBatchRows = 65'536;

// Without a snapshot, a reader of the table that is being written would see the new rows, or hold them up.
bool may_meet_writes(const Branch& branch, const Attempt& attempt) {
  const auto* input = dynamic_cast<const Input*>(branch.origin);
  if (input == nullptr || !input->options().endpoint) return false;
  const bool has_snapshot = input->consistency() == Consistency::snapshot && branch.start.transactional;
  return !has_snapshot &&
         std::ranges::contains(attempt.context.targets, input->options().endpoint->system, &Endpoint::system);
}

}  // namespace

Gathering::Gathering(Attempt& attempt, const std::string& name, std::vector<Feed> inputs,
                     std::unique_ptr<TableTransform> transform)
    : attempt_(attempt), inputs_(std::move(inputs)), transform_(std::move(transform)) {
  step = name;
  pieces.push_back({.scan = {.table = {.name = {.name = name}}, .fields = transform_->shape().fields}});
}

Feed Gathering::feed() {
  return {.shape = transform_->shape(), .branches = {{.origin = this, .pieces = {0}, .start = transform_->shape()}}};
}

std::span<const std::unique_ptr<Reader>> Gathering::readers(size_t /*wanted*/, const std::string& owner) {
  if (readers_.empty()) {
    for (size_t input = 0; input < inputs_.size(); ++input) gather(input, owner);
    readers_.push_back(std::make_unique<ResultReader>(*transform_));
  }
  return readers_;
}

const Feed* Gathering::short_cut(const std::string& owner) {
  auto* join = dynamic_cast<transforms::JoinTransform*>(transform_.get());
  Feed& left = inputs_.front();
  if (join == nullptr || is_gathered_.back()) return nullptr;
  if (std::ranges::any_of(left.branches, [this](const Branch& branch) { return may_meet_writes(branch, attempt_); }))
    return nullptr;
  gather(1, owner);
  const auto passing = join->without_gathering();
  if (!passing) return nullptr;
  const Settings& settings = attempt_.run.settings;
  const size_t rows = settings.memory / 8 / settings.concurrency / passing->most_added_bytes;
  if (rows < kLeastBatchRows) return nullptr;
  left.limit_batches(std::min(rows, kMostBatchRows));
  left.append_stage(step, step, passing->step);
  return &left;
}

void Gathering::gather(size_t input, const std::string& owner) {
  if (is_gathered_[input]) return;
  is_gathered_[input] = true;
  const Feed& feed = inputs_[input];
  const size_t lanes = transform_->needs_order() ? 1 : lanes_for(attempt_.run.settings, feed.shape);
  std::mutex mutex;
  const auto consume = [&](size_t /*lane*/, const Part& part, Batch& batch) {
    const auto add = [&] {
      const std::scoped_lock lock(mutex);
      in_context(step, "", [&] { transform_->add(input, batch); });
    };
    const Place place{.owner = owner, .step = step, .table = part.scan().table.name.display(), .shape = feed.shape};
    apply_to_good_rows(batch, add, [&] { attempt_.run.rejects.take(place, batch); });
  };
  Pump{.owner = owner, .max_readers = lanes, .consume = consume}.run(attempt_, plan_parts(feed, lanes));
}

}  // namespace penstock
