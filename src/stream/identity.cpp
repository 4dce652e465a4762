#include "stream/identity.h"

#include <algorithm>
#include <ranges>

#include "core/strings.h"
#include "transforms/shapes.h"

namespace penstock::stream {
namespace {

using Atoms = Identity::Atoms;
using transforms::JoinLayout;

constexpr size_t kMostKeys = 32;

Atoms shifted(const Atoms& atoms, size_t by) {
  return atoms | std::views::transform([by](size_t atom) { return atom + by; }) | std::ranges::to<Atoms>();
}

Identity of_distinct_fields(size_t count) {
  Identity identity{.atom_count = count};
  for (size_t atom = 0; atom < count; ++atom) identity.fields.push_back({.atoms = {atom}});
  return identity;
}

bool is_in_a_key(const Atoms& atoms, const std::vector<Atoms>& keys) {
  return std::ranges::any_of(keys | std::views::join, [&](size_t atom) { return atoms.contains(atom); });
}

std::optional<size_t> named_field(const Schema& fields, std::string_view text) {
  text = trim(text);
  if (text.size() > 2 && text.starts_with('"') && text.ends_with('"')) text = text.substr(1, text.size() - 2);
  return find_field(fields, text);
}

bool is_constant(std::string_view text) {
  text = trim(text);
  if (text.starts_with('\'')) return text.size() > 1 && text.find('\'', 1) == text.size() - 1;
  return !text.empty() && text.find_first_not_of("-0123456789") == std::string_view::npos;
}

// An expression keeps rows apart if it is a field, or coalesce(field, constant).
Identity::Lineage lineage_of(const Identity& identity, const Schema& input, std::string_view expression) {
  constexpr std::string_view kCoalesce = "coalesce(";
  expression = trim(expression);
  if (const auto field = named_field(input, expression)) return identity.fields[*field];
  const size_t comma = expression.find(',');
  if (!lower(expression).starts_with(kCoalesce) || !expression.ends_with(')') || comma == std::string_view::npos)
    return {};
  const auto field = named_field(input, expression.substr(kCoalesce.size(), comma - kCoalesce.size()));
  if (!field || !is_constant(expression.substr(comma + 1, expression.size() - comma - 2))) return {};
  return {.atoms = identity.fields[*field].atoms};
}

}  // namespace

Identity Identity::of_table(const Table& shape) {
  Identity identity = of_distinct_fields(shape.fields.size());
  const auto add_key = [&](const Names& names, bool is_primary) {
    Atoms key;
    for (const std::string& name : names) {
      const auto index = find_field(shape.fields, name);
      if (!index || (!is_primary && shape.fields[*index].nullable)) return;
      key.insert(*index);
    }
    if (!key.empty()) identity.keys.push_back(key);
  };
  add_key(shape.key, true);
  for (const Names& key : shape.unique_keys) add_key(key, false);
  return identity;
}

Identity Identity::of_groups(size_t key_fields, size_t all_fields) {
  Identity identity = of_distinct_fields(all_fields);
  identity.keys.push_back(std::views::iota(size_t{0}, key_fields) | std::ranges::to<Atoms>());
  return identity;
}

Identity Identity::of_union(std::span<const Identity> inputs, std::span<const Table> shapes, const Table& result) {
  Identity identity = of_distinct_fields(result.fields.size());
  identity.may_clash = true;
  Atoms key;
  for (size_t i = 0; i < inputs.size(); ++i) {
    const auto columns = inputs[i].find_key(false);
    if (!columns) return identity;
    for (const size_t column : *columns)
      key.insert(require_field(result.fields, shapes[i].fields[column].name, "the union"));
  }
  identity.keys.push_back(key);
  return identity;
}

Identity Identity::of_join(const Identity& left, const Identity& right, const JoinLayout& layout, bool one_match) {
  const JoinLayout::Side &left_side = layout.sides[JoinLayout::kLeft], &right_side = layout.sides[JoinLayout::kRight];
  const size_t shift = left.atom_count;
  Identity identity{
      .fields = left.fields, .atom_count = shift + right.atom_count, .may_clash = left.may_clash || right.may_clash};
  for (const size_t column : left_side.carried) identity.fields[column].padded |= right_side.is_kept;
  for (size_t i = 0; i < left_side.matched.size(); ++i)
    identity.fields[left_side.matched[i]].atoms.merge(shifted(right.fields[right_side.matched[i]].atoms, shift));
  for (const size_t column : right_side.carried) {
    const Lineage& field = right.fields[column];
    identity.fields.push_back({.atoms = shifted(field.atoms, shift), .padded = field.padded || left_side.is_kept});
  }

  const bool left_is_unique = left.is_identified_by(left_side.matched);
  const bool right_is_unique = one_match || right.is_identified_by(right_side.matched);
  if (right_is_unique && !right_side.is_kept) identity.keys = left.keys;
  if (one_match) return identity;
  for (const Atoms& right_key : right.keys) {
    if (left_is_unique && !left_side.is_kept) identity.keys.push_back(shifted(right_key, shift));
    for (Atoms key : left.keys) {
      key.merge(shifted(right_key, shift));
      identity.keys.push_back(std::move(key));
    }
  }
  identity.keys.resize(std::min(identity.keys.size(), kMostKeys));
  return identity;
}

Identity Identity::after(const penstock::Step& step, const Schema& input, const Schema& output) const {
  Identity next = *this;
  next.fields.assign(output.size(), {});
  for (size_t i = 0; i < output.size(); ++i) {
    const auto is_it = [&](const std::string& name) { return find_field(output, name) == i; };
    std::optional<size_t> source = find_field(input, output[i].name);
    std::visit(
        [&]<typename Options>(const Options& options) {
          if constexpr (std::is_same_v<Options, SelectStep>) {
            for (const auto& [old_name, new_name] : options.rename) {
              if (is_it(new_name)) source = find_field(input, old_name);
            }
            if (source && transforms::may_merge_values(input[*source].type, output[i].type))
              next.may_clash |= is_in_a_key(fields[*source].atoms, keys);
          } else if constexpr (std::is_same_v<Options, ComputeStep>) {
            for (const auto& [name, expression] : options.fields) {
              if (!is_it(name)) continue;
              source.reset();
              next.fields[i] = lineage_of(*this, input, expression);
            }
          } else if constexpr (requires {
                                 { options.fields } -> std::same_as<const Names&>;
                               }) {
            if (std::ranges::any_of(options.fields, is_it)) source.reset();
          } else if (source && input[*source].type != output[i].type) {
            source.reset();
          }
        },
        step.options);
    if (source) next.fields[i] = fields[*source];
  }
  return next;
}

Atoms Identity::atoms_in(std::span<const size_t> columns) const {
  Atoms atoms;
  for (const size_t column : columns) atoms.insert_range(fields[column].atoms);
  return atoms;
}

bool Identity::is_identified_by(std::span<const size_t> columns) const {
  const Atoms atoms = atoms_in(columns);
  return std::ranges::any_of(keys, [&](const Atoms& key) { return std::ranges::includes(atoms, key); });
}

std::optional<std::vector<size_t>> Identity::find_key(bool allows_padded) const {
  for (const Atoms& key : keys) {
    std::vector<size_t> columns;
    const bool is_whole = std::ranges::all_of(key, [&](size_t atom) {
      const auto found = std::ranges::find_if(
          fields, [&](const Lineage& field) { return field.atoms.contains(atom) && (allows_padded || !field.padded); });
      const auto column = static_cast<size_t>(found - fields.begin());
      if (!std::ranges::contains(columns, column)) columns.push_back(column);
      return found != fields.end();
    });
    if (is_whole) return columns;
  }
  return std::nullopt;
}

}  // namespace penstock::stream
