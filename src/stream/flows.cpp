#include "stream/flows.h"

#include <fmt/format.h>

#include "core/row_bytes.h"
#include "core/strings.h"

namespace penstock::stream {
namespace {

using transforms::NamedShape;

Rows rows_of(const std::string& step, const Flow& flow) { return {step, flow.shape, flow.identity}; }

std::function<bool()> old_rows_check(const Flow& flow) {
  return [taps = flow.taps] { return std::ranges::all_of(taps, &Tap::has_old_rows); };
}

void add_taps(Flow& flow, const Flow& other) {
  for (Tap* tap : other.taps) {
    if (!std::ranges::contains(flow.taps, tap)) flow.taps.push_back(tap);
  }
}

void replace_all(std::string& text, const std::string& old_part, const std::string& new_part) {
  for (size_t at = 0; (at = text.find(old_part, at)) != std::string::npos; at += new_part.size())
    text.replace(at, old_part.size(), new_part);
}

}  // namespace

std::vector<Flow> Flows::by_table(const std::string& from) {
  const Pipeline& pipeline = context_.attempt.run.pipeline;
  const penstock::Step* root = &pipeline.step(from);
  while (!root->from.empty()) root = &pipeline.step(root->from.front());
  std::vector<Flow> flows;
  for (Tap* tap : sources_.taps_of(root->name))
    flows.push_back(in_context("", tap->shape.name.display(), [&] { return flow_of(from, tap); }));
  return flows;
}

Flow Flows::flow_of(const std::string& from, Tap* only) {
  if (const auto known = flows_.find({from, only}); known != flows_.end()) return known->second;
  const penstock::Step& step = context_.attempt.run.pipeline.step(from);
  Flow flow =
      from == step.name ? in_context(step.name, "", [&] { return build(step, only); }) : flow_of(step.name, only);
  if (from != step.name) take_exit(flow, from.ends_with(".true"));
  flow.exit->count_in([&steps = context_.attempt.run.progress.steps, from](size_t rows) { steps.add(from, rows); });
  return flows_[{from, only}] = flow;
}

Flow Flows::build(const penstock::Step& step, Tap* only) {
  if (step.from.empty()) return read(step, only);
  if (std::holds_alternative<UnionStep>(step.options)) return unite(step);
  if (const auto* options = std::get_if<JoinStep>(&step.options)) return join(step, *options);
  if (const auto* options = std::get_if<AggregateStep>(&step.options)) return aggregate(step, *options);
  Flow flow = flow_of(step.from.front(), only);
  extend(flow, step);
  return flow;
}

Flow Flows::read(const penstock::Step& step, Tap* only) {
  const std::vector<Tap*> taps = only != nullptr ? std::vector{only} : sources_.taps_of(step.name);
  Tap& first = *taps.front();
  Flow flow{
      .shape = taps.size() == 1 ? first.shape : first.input.feed_of_all().shape, .exit = &first.exit, .taps = taps};
  const bool has_label = !first.input.options().source_table_field.empty();
  // A wildcard may match more tables at a later start, and what is kept on disk must not depend on that.
  const bool is_union =
      only == nullptr && (taps.size() > 1 || first.input.options().table.find_first_of("*[;") != std::string::npos);
  if (!is_union) flow.shape.unique_keys = first.scan().table.unique_keys;
  if (has_label) {
    for (Names& key : flow.shape.unique_keys) key.push_back(flow.shape.fields.back().name);
  }
  flow.identity = Identity::of_table(flow.shape);
  flow.identity.may_clash = is_union && !has_label;
  flow.bare_taps = taps;
  flow.is_union = is_union;
  if (has_label) flow.identity.label = flow.shape.fields.size() - 1;
  if (only != nullptr) return flow;
  Step& relay = append(flow, make_relay());
  for (Tap* tap : std::span(taps).subspan(1)) tap->exit.connect(relay);
  return flow;
}

void Flows::apply(Flow& flow, const std::string& step, const transforms::RowStep& transform) {
  append(flow, make_row_node(context_, rows_of(step, flow), transform, std::nullopt));
  flow.shape = transform->shape();
}

void Flows::apply_expressions(Flow& flow, const penstock::Step& step, const transforms::RowStep& transform) {
  const KeysAlone keys_alone{.has_old_rows = old_rows_check(flow),
                             .output = flow.identity.after(step, flow.shape.fields, transform->shape().fields)};
  append(flow, make_row_node(context_, rows_of(step.name, flow), transform, keys_alone));
  flow.shape = transform->shape();
}

void Flows::take_exit(Flow& flow, bool exit) {
  append(flow, make_condition(exit, old_rows_check(flow)));
  flow.shape.fields.pop_back();
  flow.identity.fields.pop_back();
}

void Flows::extend(Flow& flow, const penstock::Step& step) {
  const Schema before = flow.shape.fields;
  const bool is_filter = std::holds_alternative<FilterStep>(step.options);
  std::visit(
      [&]<typename Options>(const Options& options) {
        if constexpr (requires { options.where; }) {
          require_repeatable(flow, options.where);
          apply_expressions(flow, step, transforms::make_row_step(RouteStep{options.where}, flow.shape, workspace_));
        } else if constexpr (std::is_same_v<Options, ComputeStep>) {
          apply_expressions(flow, step, transforms::make_row_step(options, flow.shape, workspace_));
          for (const auto& field : options.fields) flow.computed.emplace_back(step.name, field.second);
        } else if constexpr (std::is_same_v<Options, ThrottleStep>) {
          apply(
              flow, step.name,
              throttles_.try_emplace(step.name, options, context_.attempt.watchdog).first->second.step_for(flow.shape));
        } else if constexpr (requires { transforms::make_row_step(options, flow.shape, workspace_); }) {
          apply(flow, step.name, transforms::make_row_step(options, flow.shape, workspace_));
          if constexpr (std::is_same_v<Options, EncryptStep> || std::is_same_v<Options, EmbedStep>)
            flow.unrepeatable = "step " + step.name;
        } else {
          throw Error(ErrorKind::invalid, "this step cannot run on a stream");
        }
      },
      step.options);
  flow.identity = flow.identity.after(step, before, flow.shape.fields);
  if (is_filter) take_exit(flow, true);
}

// Taking a row back means working it out again, so whatever decides where it went must give the same answer.
void Flows::require_repeatable(const Flow& flow, const std::string& condition) {
  const auto function_in = [this](const std::string& expression) {
    const auto [known, is_new] = unrepeatable_.try_emplace(expression);
    if (is_new) known->second = transforms::find_unrepeatable(workspace_, expression);
    return known->second;
  };
  if (const auto function = condition.empty() ? std::nullopt : function_in(condition)) {
    throw Error(ErrorKind::invalid,
                *function + " changes without any change to a row, so a stream cannot keep this step current")
        .hint("compare with a constant or a parameter");
  }
  std::string cause = flow.unrepeatable;
  for (const auto& [step, expression] : flow.computed) {
    if (const auto function = function_in(expression)) cause = fmt::format("{} in step {}", *function, step);
  }
  if (cause.empty()) return;
  throw Error(ErrorKind::invalid, cause + " gives another value each time, so this step could not take a row back")
      .hint("move it behind every filter, route, join and aggregate");
}

void Flows::require_all_rows(const Flow& flow) {
  keeps_rows = true;
  require_repeatable(flow);
  for (const Tap* tap : flow.taps) {
    if (tap->starts_with_snapshot()) continue;
    throw Error(ErrorKind::invalid, "this step needs every row of " + tap->input.step)
        .hint("remove `start` from that input");
  }
}

Flow Flows::unite(const penstock::Step& step) {
  std::vector<Flow> inputs;
  std::vector<NamedShape> named;
  std::vector<Identity> identities;
  std::vector<Table> shapes;
  for (const std::string& from : step.from) {
    const Flow& input = inputs.emplace_back(whole(from));
    named.push_back(transforms::named_shape(from, input.shape));
    identities.push_back(input.identity);
    shapes.push_back(input.shape);
  }
  const auto conversions = transforms::make_union(named);
  for (size_t i = 0; i < inputs.size(); ++i) {
    apply(inputs[i], step.name, conversions[i]);
    append(inputs[i], make_union_inlet(context_, i));
  }
  Flow all = inputs.front();
  all.keep_mirrors();
  Step& relay = append(all, make_relay());
  for (const Flow& input : std::span(inputs).subspan(1)) {
    input.exit->connect(relay);
    add_taps(all, input);
    input.keep_mirrors();
    all.computed.append_range(input.computed);
    if (all.unrepeatable.empty()) all.unrepeatable = input.unrepeatable;
  }
  all.identity = Identity::of_union(identities, shapes, all.shape);
  return all;
}

Flow Flows::join(const penstock::Step& step, const JoinStep& options) {
  const Flow left = whole(step.from.front());
  require_all_rows(left);
  Input* looked_up =
      options.lookup ? &sources_.open_for_lookups(context_.attempt.run.pipeline.step(step.from.back())) : nullptr;
  Flow right = looked_up != nullptr ? Flow{.shape = looked_up->feed_of_all().shape} : whole(step.from.back());
  if (looked_up != nullptr) right.identity = Identity::of_table(right.shape);
  require_all_rows(right);
  JoinLayout layout(options, std::array{transforms::named_shape(step.from.front(), left.shape),
                                        transforms::named_shape(step.from.back(), right.shape)});

  Flow flow{
      .shape = layout.shape,
      .identity = Identity::of_join(left.identity, right.identity, layout, options.lookup || !options.as_of.empty()),
      .exit = left.exit};
  // The side that stays without a match goes last, so that few rows are first written without one.
  for (const Flow* side : options.kind == JoinKind::right ? std::array<const Flow*, 2>{&left, &right}
                                                          : std::array<const Flow*, 2>{&right, &left})
    add_taps(flow, *side);
  needs_order |= !options.as_of.empty();
  for (const Flow* side : {&left, &std::as_const(right)}) {
    if (side->is_union || options.lookup || !options.as_of.empty()) side->keep_mirrors();
    if (side->exit == nullptr) continue;  // it is only looked up
    const auto key = side->identity.stored_key();
    row_names += (key ? join_each(*key, ",", [](size_t column) { return std::to_string(column); }) : "all") + ";";
  }
  if (!options.as_of.empty() && right.identity.is_identified_by(layout.sides[JoinLayout::kRight].matched))
    row_names += "updated;";
  const Rows left_rows = rows_of(step.name, left), right_rows = rows_of(step.name, right);
  if (looked_up != nullptr) {
    append(flow, make_lookup_join(context_, std::move(layout), left_rows, *looked_up, options.cache));
    return flow;
  }
  Step& node =
      append(flow, options.as_of.empty()
                       ? make_two_way_join(context_, std::move(layout), left_rows, right_rows)
                       : make_temporal_join(context_, std::move(layout), left_rows, right_rows, options.delay));
  right.exit->connect(node, JoinLayout::kRight);
  return flow;
}

// Three parts: the arguments of the aggregate calls, their tallies, and the expressions around the calls.
Flow Flows::aggregate(const penstock::Step& step, const AggregateStep& options) {
  Flow flow = whole(step.from.front());
  const Table result =
      transforms::make_table_step(options, std::array{NamedShape{step.from.front(), flow.shape}}, workspace_)->shape();
  for (const auto& field : options.fields) require_repeatable(flow, field.second);
  require_all_rows(flow);
  flow.keep_mirrors();
  auto [parts, fields] = transforms::split_aggregates(workspace_, options.fields);
  ComputeStep arguments;
  for (const auto& part : parts) arguments.fields.emplace_back(part.name, part.argument);
  if (!parts.empty()) apply(flow, step.name, transforms::make_row_step(arguments, flow.shape, workspace_));

  for (const auto& part : parts) {
    const Kind kind = flow.shape.fields[require_field(flow.shape.fields, part.name, "the row")].type.kind;
    if (part.function != transforms::AggregatePart::Function::sum || (kind != Kind::integer && kind != Kind::boolean))
      continue;
    // It is kept as a decimal, but divides as an integer does.
    for (auto& field : fields) replace_all(field.second, part.name, fmt::format("CAST({} AS HUGEINT)", part.name));
  }
  groupings.push_back(&append(flow, make_grouping(context_, rows_of(step.name, flow), options.by, parts)));
  flow.shape = groupings.back()->shape;

  std::vector<size_t> sources = first_columns(result.fields.size());
  for (size_t& source : std::span(sources).subspan(options.by.size())) source += parts.size();
  try {
    if (!fields.empty()) apply(flow, step.name, transforms::make_row_step(ComputeStep{fields}, flow.shape, workspace_));
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::invalid) throw;
    throw Error(ErrorKind::invalid, "a stream can keep only count, sum, avg, min and max current")
        .column(error.parts().column)
        .hint("use those, or mode: batch");
  }
  apply(flow, step.name, make_conversion(flow.shape, result, sources));
  flow.identity = Identity::of_groups(options.by.size(), result.fields.size());
  return flow;
}

}  // namespace penstock::stream
