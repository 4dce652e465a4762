#include "engine/graph.h"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "engine/gathering.h"
#include "engine/needed_fields.h"
#include "engine/spool.h"

namespace penstock {
namespace {

using transforms::NamedShape;

void append_stage(Feed& feed, const std::string& edge, const transforms::RowStep& transform) {
  feed.append_stage(step_named_by(edge), edge, transform);
}

bool can_be_read_again(const Feed& feed) { return feed.branches.size() == 1 && feed.branches.front().origin->is_input; }

}  // namespace

Graph::Graph(Attempt& attempt, bool share) : attempt_(attempt), share_(share), workspace_(attempt.context) {
  for (const Step& step : attempt.run.pipeline.steps | std::views::reverse) {
    const auto* output = std::get_if<OutputStep>(&step.options);
    const bool is_taken_whole =
        output != nullptr ? output->table || output->system.empty() : taken_whole_.contains(step.name);
    for (const std::string& from : step.from) {
      if (is_taken_whole) taken_whole_.insert(step_named_by(from));
      // A preview may ask for a step that no output reads.
      if (is_taken_whole || !share) ++readers_[step_named_by(from)];
    }
  }
}

Input& Graph::input(const Step& step) {
  if (!inputs_.contains(step.name)) {
    InputStep& options = input_options_[step.name] = std::get<InputStep>(step.options);
    options.file.typed_by_target =
        typed_by_target_.contains(step.name) && options.filter.empty() && has_one_use(attempt_.run.pipeline, step.name);
    in_context(step.name, "", [&] {
      auto input = std::make_unique<Input>(attempt_, step.name, options);
      // Without sharing, anyone may ask to see the input itself.
      if (const auto needed = share_ ? needed_fields(attempt_.run.pipeline, step, workspace_) : std::nullopt)
        input->narrow_to(*needed);
      inputs_.emplace(step.name, std::move(input));
    });
  }
  return *inputs_.at(step.name);
}

void Graph::connect_servers_before(const Step& step) {
  std::set<std::string> needed = {step.name};
  for (const Step& each : attempt_.run.pipeline.steps | std::views::reverse) {
    for (size_t i = 0; needed.contains(each.name) && i < each.from.size(); ++i) {
      if (!supplied_.contains({each.name, i})) needed.insert(step_named_by(each.from[i]));
    }
  }
  for (const Step& each : attempt_.run.pipeline.steps) {
    const auto* options = std::get_if<InputStep>(&each.options);
    if (options != nullptr && options->endpoint && needed.contains(each.name)) input(each);
  }
}

int64_t Graph::expected_rows() const {
  int64_t rows = 0;
  for (const auto& [name, input] : inputs_) {
    for (const Origin::Piece& piece : input->pieces) {
      if (piece.scan.table.is_view || !piece.scan.filter.empty()) return 0;
      rows += piece.scan.table.rows;
    }
  }
  return rows;
}

Feed Graph::feed_of(const std::string& from) {
  const Step& step = attempt_.run.pipeline.step(from);
  if (!feeds_.contains(step.name)) feeds_.emplace(step.name, in_context(step.name, "", [&] { return shared(step); }));
  Feed feed = feeds_.at(step.name);
  take_exit(feed, from);
  return feed;
}

Feed Graph::feed_into(const Step& reader, size_t input) {
  const auto supplied = supplied_.find({reader.name, input});
  return supplied != supplied_.end() ? supplied->second : feed_of(reader.from[input]);
}

Feed Graph::shared(const Step& step) {
  Feed feed = build(step);
  if (!is_shared(step.name) || (!share_ && can_be_read_again(feed))) return feed;
  return add_origin<Spool>(step, std::move(feed));
}

Feed Graph::build(const Step& step) {
  if (step.from.empty()) return input(step).feed_of_all();
  if (std::holds_alternative<UnionStep>(step.options)) return unite(step);
  return std::visit(
      [&](const auto& options) {
        if constexpr (requires { transforms::make_table_step(options, {}, workspace_); }) {
          return gather(step, options);
        } else {
          Feed feed = feed_into(step, 0);
          extend(feed, step);
          return feed;
        }
      },
      step.options);
}

Feed Graph::unite(const Step& step) {
  std::vector<Feed> feeds;
  std::vector<NamedShape> shapes;
  for (const std::string& from : step.from)
    shapes.push_back(transforms::named_shape(from, feeds.emplace_back(feed_into(step, feeds.size())).shape));
  const auto conversions = transforms::make_union(shapes);
  Feed all{.shape = conversions.front()->shape(), .key_is_per_table = true};
  for (size_t i = 0; i < feeds.size(); ++i) {
    append_stage(feeds[i], step.name, conversions[i]);
    all.branches.append_range(feeds[i].branches);
  }
  return all;
}

template <typename Options>
Feed Graph::gather(const Step& step, const Options& options) {
  std::vector<Feed> feeds;
  std::vector<NamedShape> shapes;
  for (const std::string& from : step.from) {
    shapes.push_back(transforms::named_shape(from, feeds.emplace_back(feed_into(step, feeds.size())).shape));
    if (feeds.back().key_is_per_table) shapes.back().shape.key.clear();
  }
  transforms::TableStep transform = transforms::make_table_step(options, shapes, workspace_);
  mixings_[step.name] = transform->mixing;
  return add_origin<Gathering>(step, std::move(feeds), std::move(transform));
}

template <typename Kind, typename... Arguments>
Feed Graph::add_origin(const Step& step, Arguments... arguments) {
  auto origin = std::make_unique<Kind>(attempt_, step.name, std::move(arguments)...);
  Feed feed = origin->feed();
  origins_.push_back(std::move(origin));
  return feed;
}

bool Graph::extend(Feed& feed, const Step& step) {
  // A vector is far larger than its text, and a batch is held until all its requests are answered.
  if (const auto* options = std::get_if<EmbedStep>(&step.options))
    feed.limit_batches(std::min<size_t>(4 * options->batch_rows * options->concurrency, 2048));
  if (const auto* options = std::get_if<ThrottleStep>(&step.options)) {
    transforms::Throttle& throttle = throttles_.try_emplace(step.name, *options, attempt_.watchdog).first->second;
    feed.limit_batches(throttle.batch_rows(feed.shape));
    append_stage(feed, step.name, throttle.step_for(feed.shape));
    return true;
  }
  return std::visit(
      [&](const auto& options) {
        if constexpr (requires { transforms::make_row_step(options, feed.shape, workspace_); }) {
          append_stage(feed, step.name, transforms::make_row_step(options, feed.shape, workspace_));
          return true;
        } else {
          return false;
        }
      },
      step.options);
}

void Graph::take_exit(Feed& feed, const std::string& from) const {
  const Step& step = attempt_.run.pipeline.step(from);
  const bool is_route = std::holds_alternative<RouteStep>(step.options);
  if (!is_route && from == step.name) return;
  if (!is_route || (from != step.name + ".true" && from != step.name + ".false")) {
    throw Error(ErrorKind::invalid, fmt::format("'{}' is not an exit of a route", from))
        .hint(is_route ? fmt::format("name {0}.true or {0}.false", step.name) : "");
  }
  append_stage(feed, from, transforms::make_route_exit(feed.shape, from.ends_with(".true")));
}

std::vector<Feed> Graph::feeds_by_table(const std::string& from) {
  const Step& step = attempt_.run.pipeline.step(from);
  std::vector<Feed> feeds;
  if (step.from.empty()) {
    Input& source = input(step);
    // That puts every table's fields in one order, which must not change under the feeds made here.
    if (taken_whole_.contains(step.name)) in_context(step.name, "", [&] { std::ignore = source.feed_of_all(); });
    for (size_t piece = 0; piece < source.pieces.size(); ++piece) feeds.push_back(source.feed({piece}));
    return feeds;
  }
  feeds = feeds_by_table(step.from.front());
  for (Feed& feed : feeds) {
    if (!in_context(step.name, feed.shape.name.display(), [&] { return extend(feed, step); })) {
      throw Error(ErrorKind::invalid, fmt::format("after step {}, rows belong to no source table", step.name))
          .hint("set `table` on the output");
    }
    take_exit(feed, from);
  }
  return feeds;
}

}  // namespace penstock
