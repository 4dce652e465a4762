#include "spark/division.h"

#include <fmt/format.h>
#include <algorithm>

#include "core/time_zone.h"
#include "spark/rules.h"

namespace penstock::spark {
namespace {

constexpr size_t kUsualAtOnce = 32;
constexpr int64_t kBytesPerLane = int64_t{128} << 20;  // with less, starting its tasks would be much of their time
constexpr size_t kTasksPerLane = 4;                    // as Input::plan cuts them
constexpr size_t kLargestTaskBytes = size_t{512} << 20;

}  // namespace

size_t most_at_once(const Run& run) {
  return run.pipeline.settings.concurrency == 0 ? kUsualAtOnce : run.pipeline.settings.concurrency;
}

Division::Division(const Cluster::Work& work) : work_(work), run_(work.attempt.run) { follow(work.step, 0, {}); }

void Division::follow(const Step& reader, size_t input, std::vector<size_t> sides) {
  const std::string& from = reader.from[input];
  const Step& step = run_.pipeline.step(from);
  const bool is_plain = work_.feed.branches.size() == 1 && work_.feed.branches.front().origin->is_input;
  if (!is_plain && work_.graph.is_shared(step.name)) {
    run_.notice(fmt::format("step {} runs on this machine, so that its several readers get the same rows", step.name));
    add_inlet(reader, input, work_.graph.feed_of(from), std::move(sides));
    return;
  }
  if (step.from.empty()) {
    Input& origin = work_.graph.input(step);
    Inlet& inlet = add_inlet(reader, input, feed_of_input(origin), std::move(sides));
    inlet.input = &origin;
    in_context(step.name, "", [&] { choose_reader(inlet); });
    return;
  }
  steps_.insert(step.name);
  if (!std::holds_alternative<JoinStep>(step.options)) {
    for (size_t each = 0; each < step.from.size(); ++each) follow(step, each, sides);
    return;
  }
  const size_t small = small_side(run_, work_.graph, step);
  sides.push_back(inlets_.size());
  add_inlet(step, small, work_.graph.feed_of(step.from[small]), {}).is_side = true;
  follow(step, 1 - small, std::move(sides));
}

Division::Inlet& Division::add_inlet(const Step& reader, size_t input, Feed feed, std::vector<size_t> sides) {
  Entry entry{.reader = reader.name,
              .input = input,
              .step = step_named_by(reader.from[input]),
              .shape = feed.shape,
              .key_is_per_table = feed.key_is_per_table};
  return inlets_.emplace_back(std::move(entry), std::move(feed), false, std::move(sides));
}

// The load may take one table of the input, or have asked for some fields in another type.
Feed Division::feed_of_input(Input& input) const {
  Branch branch = work_.feed.branches.front();
  if (branch.origin != &input) return input.feed_of_all();
  branch.stages.clear();
  const bool key_is_per_table = branch.pieces.size() > 1 && input.options().source_table_field.empty();
  return {.shape = branch.start, .branches = {branch}, .key_is_per_table = key_is_per_table};
}

void Division::choose_reader(Inlet& inlet) {
  Input& input = *inlet.input;
  const InputStep& options = input.options();
  const char* reason = nullptr;
  if (!options.query.empty()) {
    reason = "a query cannot be split";
  } else if (!options.endpoint || options.endpoint->host.empty()) {
    reason = "its files are here";
  } else if (options.incremental) {
    reason = "its incremental mark is kept here";
  } else if (input.moment().empty() && input.consistency() == Consistency::snapshot) {
    reason =
        "its server has no snapshot that other machines can share; consistency: per_split trades the single moment "
        "for speed";
  }
  if (reason != nullptr) return run_.notice(fmt::format("step {} reads on this machine, as {}", input.step, reason));
  inlet.moment = input.moment();
  if (inlet.moment->empty())
    run_.notice(fmt::format("step {} reads each split as of its own moment (consistency: per_split)", input.step));
}

size_t Division::lanes_for_bytes(int64_t bytes) const {
  if (run_.pipeline.settings.concurrency != 0) return most_at_once(run_);
  return std::clamp<size_t>(bytes / kBytesPerLane, 1, kUsualAtOnce);
}

void Division::plan() {
  for (size_t index = 0; index < inlets_.size(); ++index)
    inlets_[index].moment ? plan_fetched(index) : plan_served(index);
  for (size_t task = tasks_.size(); task-- > 0;) {
    for (const size_t side : inlets_[tasks_[task].inlet].sides) inlets_[side].first_task = task;
  }
}

void Division::plan_fetched(size_t index) {
  Input& input = *inlets_[index].input;
  for (const size_t number : inlets_[index].feed.branches.front().pieces) {
    const Origin::Piece& piece = input.pieces[number];
    for (Split& split : input.plan(number, lanes_for_bytes(piece.scan.table.bytes), false))
      tasks_.push_back({.inlet = index, .piece = &piece, .split = std::move(split)});
  }
}

Spool& Division::spool(const Inlet& inlet) {
  const Branch& branch = inlet.feed.branches.front();
  // They are opened once, for all the tables that it has.
  if (inlet.input != nullptr)
    in_context(inlet.entry.step, "", [&] { inlet.input->readers(run_.settings.concurrency, ""); });
  auto* shared = dynamic_cast<Spool*>(branch.origin);
  const bool is_spooled = shared != nullptr && branch.stages.empty();
  Spool& rows = is_spooled ? *shared : spools_.emplace_back(work_.attempt, inlet.entry.step, inlet.feed);
  rows.fill(work_.owner);
  return rows;
}

void Division::plan_served(size_t index) {
  Inlet& inlet = inlets_[index];
  const Spool& rows = spool(inlet);
  const size_t bytes = rows.bytes();
  if (inlet.is_side && inlet.feed.shape.is_view && bytes > run_.settings.memory)
    throw too_large(run_, run_.pipeline.step(inlet.entry.reader), inlet.entry.step + " has turned out");
  const size_t share = bytes / (kTasksPerLane * lanes_for_bytes(static_cast<int64_t>(bytes)));
  const size_t task_bytes =
      std::clamp<size_t>(share, run_.pipeline.settings.concurrency == 0 ? kSmallBytes : 1, kLargestTaskBytes);
  inlet.begin = chunks_.size();
  for (size_t piece = 0; piece < rows.pieces.size(); ++piece) {
    size_t filled = task_bytes;
    for (const RowFile::Chunk& chunk : rows.chunks(piece)) {
      chunks_.emplace_back(&rows, chunk);
      if (inlet.is_side) continue;
      if (filled >= task_bytes) {
        tasks_.push_back({.inlet = index, .piece = &rows.pieces[piece], .begin = chunks_.size() - 1});
        filled = 0;
      }
      filled += chunk.size;
      tasks_.back().end = chunks_.size();
    }
  }
  inlet.end = chunks_.size();
}

Order Division::order_for(size_t task_number) const {
  const Task& task = tasks_[task_number];
  const Inlet& inlet = inlets_[task.inlet];
  Order order{.pipeline = {.settings = run_.settings}, .table = work_.table};
  order.pipeline.settings.concurrency = 1;  // a task has one of Spark's cores
  for (const Step& step : run_.pipeline.steps) {
    if (steps_.contains(step.name) || &step == &work_.step) order.pipeline.steps.push_back(step);
  }
  auto& output = std::get<OutputStep>(std::ranges::find(order.pipeline.steps, work_.step.name, &Step::name)->options);
  if (output.time_zone == kLocalZone) output.time_zone = TimeZone(kLocalZone).name();  // ours, not the executor's
  for (const Inlet& each : inlets_) order.entries.push_back(each.entry);
  if (inlet.moment) {
    order.rows = Fetched{.entry = task.inlet,
                         .endpoint = *inlet.input->options().endpoint,
                         .moment = *inlet.moment,
                         .batch_rows = inlet.input->options().batch_rows,
                         .piece = *task.piece,
                         .split = task.split};
  } else {
    order.rows = Served{.entry = task.inlet, .scan = task.piece->scan, .begin = task.begin, .end = task.end};
  }
  for (const size_t index : inlet.sides) {
    const Inlet& side = inlets_[index];
    const Scan scan{.table = {.name = {.name = side.entry.step}}, .fields = side.entry.shape.fields};
    order.small_sides.push_back({.entry = index, .scan = scan, .begin = side.begin, .end = side.end});
    if (side.first_task != task_number) order.seen_sides.push_back(index);
  }
  return order;
}

void Division::read_chunk(size_t chunk, PackedRows& out) const {
  const auto& [rows, place] = chunks_.at(chunk);
  rows->read(place, out);
}

void Division::evict_from_sources(const std::string& token) const {
  for (const Inlet& inlet : inlets_) {
    if (inlet.moment) inlet.input->source().evict(token);
  }
}

}  // namespace penstock::spark
