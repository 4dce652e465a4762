// select and union: steps that move and convert whole columns.
#include <fmt/format.h>

#include <algorithm>

#include "core/cast.h"
#include "core/error.h"
#include "core/value_check.h"
#include "transforms/row_step.h"
#include "transforms/shapes.h"
#include "transforms/steps.h"

namespace penstock::transforms {
namespace {

struct Move {
  std::optional<size_t> source;  // none: NULL. No column is the source of two moves
  Type from;
  Field to;
  bool checked = false;  // `to` may be too narrow for some values

  [[nodiscard]] bool is_untouched() const { return source && same_storage(from, to.type); }
};

class Projection : public RowOperator {
 public:
  explicit Projection(const std::vector<Move>& moves) : moves_(moves) {}

  void apply(Batch& batch) override {
    output_.resize(moves_.size());
    for (size_t i = 0; i < moves_.size(); ++i) convert(moves_[i], batch, output_[i]);
    if (!batch.faults.empty()) return;
    for (size_t i = 0; i < moves_.size(); ++i) {
      if (moves_[i].is_untouched()) std::swap(output_[i], batch.columns[*moves_[i].source]);
    }
    batch.columns.swap(output_);
  }

 private:
  static void convert(const Move& move, Batch& batch, Column& out) {
    if (!move.is_untouched()) out.reset(layout_of(move.to.type.kind), batch.rows);
    if (!move.source) {
      for (size_t row = 0; row < batch.rows; ++row) out.set_null(row);
      return;
    }
    const Column& in = batch.columns[*move.source];
    if (!move.is_untouched()) cast_column(move.from, in, batch.rows, move.to, out, batch.faults);
    if (move.checked) check_column(move.from, move.is_untouched() ? in : out, batch.rows, move.to, batch.faults);
  }

  const std::vector<Move>& moves_;
  std::vector<Column> output_;
};

std::vector<size_t> chosen_fields(const SelectStep& options, const Schema& input) {
  if (!options.keep.empty()) return find_fields(input, options.keep);
  const std::vector<size_t> dropped = find_fields(input, options.drop);
  std::vector<size_t> chosen;
  for (size_t i = 0; i < input.size(); ++i) {
    if (!std::ranges::contains(dropped, i)) chosen.push_back(i);
  }
  if (chosen.empty()) throw Error(ErrorKind::invalid, "the step drops every field");
  return chosen;
}

Table with_numbered_fields(Table shape) {
  const auto name_at = [](size_t index) { return fmt::format("column_{}", index + 1); };
  for (std::string& name : shape.key) name = name_at(require_field(shape.fields, name, "the step's input"));
  for (size_t i = 0; i < shape.fields.size(); ++i) shape.fields[i].name = name_at(i);
  return shape;
}

Schema fields_of_union(std::span<const NamedShape> inputs) {
  Schema fields;
  for (const auto& [step, shape] : inputs) {
    const Schema earlier = fields;
    for (const Field& field : shape.fields) {
      const auto known = find_field(earlier, field.name);
      if (!known || find_field(shape.fields, earlier[*known].name) != find_field(shape.fields, field.name)) {
        fields.push_back(field);
      } else if (const auto common = common_field(earlier[*known], field)) {
        fields[*known] = *common;
      } else {
        throw Error(ErrorKind::invalid, fmt::format("no type holds both {} and, from {}, {}",
                                                    to_string(earlier[*known].type), step, to_string(field.type)))
            .column(field.name)
            .hint("cast one of them in a select step");
      }
    }
  }
  return fields;
}

}  // namespace

RowStep make_row_step(const SelectStep& options, const Table& named, Workspace& /*workspace*/) {
  const Table input = options.numbered ? with_numbered_fields(named) : named;
  const std::vector<size_t> chosen = chosen_fields(options, input.fields);
  Schema renamed = input.fields;
  const auto require_chosen = [&](size_t index) {
    if (std::ranges::contains(chosen, index)) return index;
    throw Error(ErrorKind::invalid, "the step changes a field that it does not keep").column(input.fields[index].name);
  };
  for (const auto& [old_name, new_name] : options.rename) {
    renamed[require_chosen(find_fields(input.fields, {old_name}).front())].name = new_name;
  }
  Table shape = input;
  for (std::string& name : shape.key) name = renamed[*find_field(input.fields, name)].name;
  const auto is_left_out = [&](const std::string& name) {
    return !std::ranges::contains(chosen, *find_field(input.fields, name));
  };
  if (std::ranges::any_of(input.key, is_left_out)) shape.key.clear();

  std::vector<bool> is_cast(renamed.size());
  for (const auto& [name, type] : options.cast) {
    const bool is_old_name = find_field(input.fields, name).has_value();
    const size_t index = require_chosen(find_fields(is_old_name ? input.fields : renamed, {name}).front());
    if (may_merge_values(input.fields[index].type, type)) forget_key_with(shape, renamed[index].name);
    renamed[index] = retyped(renamed[index], type);
    is_cast[index] = true;
  }

  std::vector<Move> moves;
  shape.fields.clear();
  for (const size_t index : chosen) {
    shape.fields.push_back(renamed[index]);
    moves.push_back(
        {.source = index, .from = input.fields[index].type, .to = renamed[index], .checked = is_cast[index]});
    moves.back().to.nullable = true;  // a value that failed to convert is not also missing
  }
  require_distinct_names(shape.fields);
  return row_step<Projection>(shape, std::move(moves));
}

std::vector<RowStep> make_union(std::span<const NamedShape> inputs) {
  Table shape{.fields = fields_of_union(inputs), .key = inputs.front().shape.key};
  std::vector<std::vector<Move>> moves;
  for (const auto& [step, input] : inputs) {
    std::vector<Move>& of_input = moves.emplace_back(shape.fields.size());
    for (size_t i = 0; i < input.fields.size(); ++i) {
      of_input[require_field(shape.fields, input.fields[i].name, "the union")] = {.source = i,
                                                                                  .from = input.fields[i].type};
    }
    for (size_t i = 0; i < of_input.size(); ++i) {
      shape.fields[i].nullable |= !of_input[i].source;
      of_input[i].to = shape.fields[i];
    }
    if (input.key != shape.key) shape.key.clear();
    shape.rows += input.rows;
    shape.bytes += input.bytes;
    shape.is_view |= input.is_view;
  }
  std::vector<RowStep> steps;
  steps.reserve(moves.size());
  for (std::vector<Move>& of_input : moves) steps.push_back(row_step<Projection>(shape, std::move(of_input)));
  return steps;
}

}  // namespace penstock::transforms
