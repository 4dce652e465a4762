#include "engine/mapping.h"

#include <fmt/format.h>
#include <algorithm>

#include "core/error.h"
#include "core/strings.h"
#include "pipeline/type_name.h"

namespace penstock {
namespace {

struct Link {
  size_t target, source;
};

// The target's columns that the step may write, in the order that `by_row` counts them.
std::vector<size_t> candidates(const Table& target, const OutputStep& output) {
  std::vector<size_t> columns;
  for (const FieldSpec& spec : output.fields) columns.push_back(require_field(target.fields, spec.name, "the target"));
  for (size_t i = 0; i < target.fields.size() && output.fields.empty(); ++i) columns.push_back(i);
  return columns;
}

std::vector<Link> link_by_name(const Table& input, const Table& target, const OutputStep& output) {
  std::vector<Link> links;
  for (const size_t column : candidates(target, output)) {
    const auto source = find_field(input.fields, target.fields[column].name);
    // A field that matches one column exactly does not also go to another that differs in case.
    if (source && find_field(target.fields, input.fields[*source].name) == column) links.push_back({column, *source});
  }
  return links;
}

std::vector<Link> link_by_row(const Table& input, const Table& target, const OutputStep& output) {
  std::vector<size_t> columns = candidates(target, output);
  if (columns.size() > input.fields.size())
    std::erase_if(columns, [&](size_t column) { return target.fields[column].generated; });
  if (columns.size() < input.fields.size()) {
    throw Error(ErrorKind::invalid,
                fmt::format("mapping by_row has {} input fields for {} columns", input.fields.size(), columns.size()))
        .column(input.fields[columns.size()].name)
        .hint("choose the input's fields with `fields`");
  }
  // A listed field with a type may be there only to be created.
  if (input.fields.size() < std::min(columns.size(), output.fields.size()) && !output.fields.back().type) {
    throw Error(ErrorKind::invalid, fmt::format("mapping by_row has {} input fields for the {} of `fields`",
                                                input.fields.size(), output.fields.size()));
  }
  std::vector<Link> links;
  for (size_t source = 0; source < input.fields.size(); ++source) links.push_back({columns[source], source});
  return links;
}

std::vector<Link> link(const Table& input, const Table& target, const OutputStep& output) {
  if (output.mapping.by == Mapping::By::name) return link_by_name(input, target, output);
  if (output.mapping.by == Mapping::By::row) return link_by_row(input, target, output);
  std::vector<Link> links;
  for (const auto& [to, from] : output.mapping.pairs) {
    links.push_back({require_field(target.fields, to, "the target"), require_field(input.fields, from, "the input")});
    if (target.fields[links.back().target].generated)
      throw Error(ErrorKind::invalid, "the target computes this column itself").column(to);
  }
  return links;
}

void require_mapped(const Table& input, const Table& target, const Schema& mapped) {
  Names missing;
  for (const Field& field : target.fields) {
    if (!field.nullable && !field.has_default && !field.generated &&
        !std::ranges::contains(mapped, field.name, &Field::name))
      missing.push_back(field.name);
  }
  if (!missing.empty()) {
    const auto guess = nearest(missing.front(), names_of(input.fields));
    throw Error(ErrorKind::invalid, "the target requires a value, but no input field is mapped to it")
        .column(join(missing))
        .hint(guess ? fmt::format("did you mean mapping: {{{}: {}}}?", missing.front(), *guess)
                    : "map a field to it, or give the column a default");
  }
  if (mapped.empty())
    throw Error(ErrorKind::invalid, "no input field has the name of a column of the target").hint("set `mapping`");
}

void bind_upsert_key(WritePlan& plan, const OutputStep& output) {
  const Table& target = plan.table;
  plan.upsert = true;
  if (output.key.empty()) plan.key = target.key;
  for (const std::string& name : output.key)
    plan.key.push_back(target.fields[require_field(target.fields, name, "the target")].name);
  if (plan.key.empty())
    throw Error(ErrorKind::invalid, "an upsert needs a key, and the target has no primary key")
        .hint("set `key` to the columns of a unique key");
  const auto is_key = [&](const Names& columns) { return std::ranges::is_permutation(columns, plan.key); };
  if (!is_key(target.key) && std::ranges::none_of(target.unique_keys, is_key)) {
    throw Error(ErrorKind::invalid, fmt::format("the target has no primary or unique key on ({})", join(plan.key)))
        .hint("create one, or change `key`");
  }
  for (const std::string& name : plan.key) {
    const auto field = std::ranges::find(plan.fields, name, &Field::name);
    if (field == plan.fields.end() && target.fields[*find_field(target.fields, name)].generated) {
      throw Error(ErrorKind::invalid, "the target makes up this column of the key, so an upsert cannot match its rows")
          .column(name)
          .hint("use mode insert, or a key whose values you give");
    }
    if (field == plan.fields.end())
      throw Error(ErrorKind::invalid, "no input field is mapped to this column of the key").column(name);
    field->nullable = false;  // a NULL matches no row, so every run would add it again
  }
}

// In JSON a flat array is an array, and any other value keeps its type.
Field other_field(const Field& source, const std::string& name) {
  Field field{.name = name,
              .type = source.type,
              .native = {.name = "a dynamic field"},
              .limits = {.non_finite = false, .decimal_nan = false, .json_unchecked = true}};
  const bool is_array = source.nesting == Nesting::array || source.nesting == Nesting::list;
  if (is_array && source.members.front().type.kind <= Kind::text) {
    field.type = Type::of(Kind::json);
    field.nesting = Nesting::json_array;
    field.members = {other_field(source.members.front(), "")};
  }
  return field;
}

// A target that takes any field gets those that the step would otherwise find no column for.
Table with_other_fields(const Table& input, Table target, const OutputStep& output) {
  if (!target.takes_other_fields) return target;
  const auto add = [&](const std::string& name, std::optional<size_t> source) {
    if (source && !find_field(target.fields, name)) target.fields.push_back(other_field(input.fields[*source], name));
  };
  for (const auto& [to, from] : output.mapping.pairs) add(to, find_field(input.fields, from));
  for (size_t i = 0; i < output.fields.size(); ++i) {
    const std::string& name = output.fields[i].name;
    const auto by_row = i < input.fields.size() ? std::optional(i) : std::nullopt;
    add(name, output.mapping.by == Mapping::By::row ? by_row : find_field(input.fields, name));
  }
  for (size_t i = 0; i < input.fields.size() && output.mapping.by == Mapping::By::name && output.fields.empty(); ++i) {
    if (input.fields[i].name != "_reject") add(input.fields[i].name, i);
  }
  return target;
}

Field column_from(const Field& source, const std::string& name, const FieldSpec* spec, const OutputStep& output) {
  Field field = source;
  field.name = name;
  field.has_default = field.generated = false;
  if (spec != nullptr && !spec->comment.empty()) field.comment = spec->comment;
  if (spec != nullptr && spec->type) {
    field.type = *spec->type;
    field.native = {};
    field.limits.max_bytes = 0;
    field.members.clear();
    const std::string_view type_name = trim(spec->type_name);
    const auto element =
        type_name.ends_with("[]") ? parse_type_name(type_name.substr(0, type_name.size() - 2)) : std::nullopt;
    field.nesting = element ? Nesting::array : Nesting::none;
    if (element) field.members.push_back({.type = *element});
  }
  if (field.type.kind == Kind::instant && !output.time_zone.empty() && !output.file.path.empty()) {
    field.type.kind = Kind::timestamp;
    field.native = {};
  }
  if (output.invalid_dates == InvalidDates::null && source.limits.invalid_dates) field.nullable = true;
  if (output.empty_strings == EmptyStrings::null && layout_of(field.type.kind) == Layout::bytes) field.nullable = true;
  return field;
}

// A detail table has no key, but is best sorted and spread by the one that its rows had.
void settle_key(Table& model, std::optional<TableType> type) {
  if (type == TableType::primary_key && model.key.empty()) {
    throw Error(ErrorKind::invalid, "a primary key table needs key fields, and these rows have no key")
        .hint("set `key` on the output, or choose table_type: detail");
  }
  for (std::string& column : model.key) {
    Field& field = model.fields[require_field(model.fields, column, "the table to create")];
    field.nullable = field.nullable && type == TableType::detail;
    column = field.name;
  }
  if (type == TableType::detail) model.indexed = std::exchange(model.key, {});
}

}  // namespace

Binding bind(const Table& input, const Table& described, const OutputStep& output) {
  const Table target = with_other_fields(input, described, output);
  Binding binding{.plan = {.table = target}};
  std::vector<bool> used(input.fields.size());
  for (const Link& each : link(input, target, output)) {
    used[each.source] = true;
    if (target.fields[each.target].generated) continue;
    binding.plan.fields.push_back(target.fields[each.target]);
    binding.sources.push_back(each.source);
    binding.written.fields.emplace_back(target.fields[each.target]).name = input.fields[each.source].name;
  }
  require_mapped(input, target, binding.plan.fields);
  for (size_t i = 0; i < used.size() && output.mapping.by == Mapping::By::name && output.fields.empty(); ++i) {
    if (!used[i] && input.fields[i].name != "_reject") binding.unused.push_back(input.fields[i].name);
  }

  // The input fields that feed those columns; none unless all are fed.
  const auto fed_by = [&](const Names& columns) {
    Names names;
    for (const std::string& column : columns) {
      const auto index = find_field(binding.plan.fields, column);
      if (!index) return Names{};
      names.push_back(binding.written.fields[*index].name);
    }
    return names;
  };
  const auto covers_input_key = [&](const Names& names) {
    return !input.key.empty() &&
           std::ranges::all_of(input.key, [&](const std::string& name) { return std::ranges::contains(names, name); });
  };
  binding.written.key = covers_input_key(names_of(binding.written.fields)) ? input.key : fed_by(target.key);
  if (output.mode == WriteMode::upsert) {
    bind_upsert_key(binding.plan, output);
    binding.plan.keys_repeat = !covers_input_key(fed_by(binding.plan.key));
    for (size_t i = 0; i < binding.sources.size() && !binding.plan.keys_repeat; ++i) {
      const Field& from = input.fields[binding.sources[i]];
      const Field& to = binding.plan.fields[i];
      const bool is_text_key = from.type.kind == Kind::text && to.type.kind == Kind::text &&
                               std::ranges::contains(binding.plan.key, to.name);
      if (is_text_key && from.native.collation != to.native.collation) binding.plan.exact_keys.push_back(to.name);
    }
  }
  return binding;
}

Table model_for(const Table& input, const TableName& name, const OutputStep& output) {
  Table model{.name = name,
              .comment = input.comment,
              .rows = input.rows,
              .bytes = input.bytes,
              .transactional = input.transactional};
  std::map<std::string, std::string> renamed;  // from the input's name
  const auto add = [&](const std::string& column, std::optional<size_t> source) {
    const auto found = std::ranges::find(output.fields, column, &FieldSpec::name);
    const FieldSpec* spec = found == output.fields.end() ? nullptr : &*found;
    if (!source && (spec == nullptr || !spec->type)) require_field(input.fields, column, "the input");
    model.fields.push_back(column_from(source ? input.fields[*source] : Field{}, column, spec, output));
    if (source) renamed.emplace(input.fields[*source].name, column);
    if (spec != nullptr && spec->is_key) model.key.push_back(column);
  };
  if (output.mapping.by == Mapping::By::list) {
    for (const auto& [to, from] : output.mapping.pairs) add(to, require_field(input.fields, from, "the input"));
  } else if (output.fields.empty()) {
    for (size_t i = 0; i < input.fields.size(); ++i) add(input.fields[i].name, i);
  } else {
    for (size_t i = 0; i < output.fields.size(); ++i) {
      const std::string& column = output.fields[i].name;
      const auto by_row = i < input.fields.size() ? std::optional(i) : std::nullopt;
      add(column, output.mapping.by == Mapping::By::row ? by_row : find_field(input.fields, column));
    }
  }

  if (!output.key.empty()) model.key = output.key;
  if (model.key.empty() &&
      std::ranges::all_of(input.key, [&](const std::string& field) { return renamed.contains(field); })) {
    for (const std::string& field : input.key) model.key.push_back(renamed[field]);
  }
  settle_key(model, output.create ? output.create->table_type : std::nullopt);
  return model;
}

}  // namespace penstock
