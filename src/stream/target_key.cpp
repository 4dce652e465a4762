// The part of a Target that finds, and checks, the key by which it writes.
#include <fmt/format.h>

#include "core/strings.h"
#include "stream/target.h"
#include "transforms/shapes.h"

namespace penstock::stream {
namespace {

Error unidentified(const Rows& input, const std::string& problem) {
  const auto key = input.identity.find_key(true);
  const auto name = [&](size_t column) { return input.shape.fields[column].name; };
  Error error(ErrorKind::invalid, problem + ", so a change could overwrite or delete the wrong one");
  if (!key) return error.hint("keep the primary keys of the tables that the rows come from, or set changes: append");
  if (key->empty()) return error.hint("there is only one row: add a constant field, and make it the `key`");
  for (const size_t column : *key) {
    if (!input.identity.fields[column].padded || input.identity.find_key(false)) continue;
    return error.hint(fmt::format(
        "a row is told by ({0}), but {1} is NULL without a match: compute coalesce({1}, 0) and put that in the key",
        join_each(*key, ", ", name), name(column)));
  }
  return error.hint(fmt::format("key the table on ({})", join_each(*input.identity.find_key(false), ", ", name)));
}

}  // namespace

Table Target::model() const {
  Table shape = input.shape;
  shape.key.clear();
  for (const size_t column : input.identity.find_key(false).value_or(std::vector<size_t>()))
    shape.key.push_back(shape.fields[column].name);
  Table table = model_for(shape, name, owner_.options);
  if (owner_.options.create->table_type == TableType::detail)
    throw Error(ErrorKind::invalid, "a stream writes by key, which a detail table lacks")
        .hint("use table_type: primary_key, with changes: append for a log of changes");
  if (table.key.empty()) throw unidentified(input, "no key tells the rows apart");
  return table;
}

void Target::bind_to(const Table& table) {
  OutputStep by_key = owner_.options;
  by_key.mode = WriteMode::upsert;
  const Binding first = bind(input.shape, table, by_key);
  key_columns_.clear();
  key_shape_ = {};
  key_binding_ = {.plan = {.table = table, .key = first.plan.key}};
  for (const std::string& column : first.plan.key) {
    const size_t place = require_field(first.plan.fields, column, "the target");
    key_binding_.plan.fields.push_back(first.plan.fields[place]);
    key_binding_.sources.push_back(key_columns_.size());
    key_columns_.push_back(first.sources[place]);
    key_shape_.fields.push_back(input.shape.fields[key_columns_.back()]);
  }
  const bool has_padding =
      std::ranges::any_of(key_columns_, [this](size_t column) { return input.identity.fields[column].padded; });
  if (has_padding || !input.identity.is_identified_by(key_columns_)) {
    throw unidentified(input, fmt::format("the key ({}) does not tell the rows apart", join(first.plan.key)));
  }
  Table keyed = input.shape;
  keyed.key = names_of(key_shape_.fields);
  binding_ = bind(keyed, table, by_key);
  insert_binding_ = binding_;
  insert_binding_.plan.upsert = false;
  conformer_.emplace(input.shape, binding_, owner_.options);
  key_conformer_.emplace(key_shape_, key_binding_, owner_.options);
  if (!binding_.unused.empty())
    context_.attempt.run.notice(
        fmt::format("{} has no column for {}, so that is not written", name.display(), join(binding_.unused)));
}

std::optional<Table> Target::take_key_types() {
  bool converts = false;
  for (const auto [column, stored] : std::views::zip(key_columns_, key_binding_.plan.fields)) {
    Field& field = input.shape.fields[column];
    if (field.type.kind != Kind::text || !transforms::may_merge_values(field.type, stored.type)) continue;
    // How these are read depends on the output's zone.
    if (stored.type.kind == Kind::timestamp || stored.type.kind == Kind::instant) continue;
    if (std::ranges::count(binding_.sources, column) > 1) {
      throw Error(ErrorKind::invalid, "the text is both converted for the key and written to another column")
          .column(field.name)
          .hint("compute a copy of it for that column");
    }
    field = {.name = field.name, .type = stored.type, .nullable = field.nullable};
    converts = true;
  }
  if (!converts) return std::nullopt;
  bind_to(Table(plan().table));
  return input.shape;
}

bool Target::needs_old_rows() const {
  return !std::ranges::all_of(key_columns_, [this](size_t column) {
    const Identity::Atoms& atoms = input.identity.fields[column].atoms;
    return !atoms.empty() && std::ranges::includes(input.identity.keys.front(), atoms);
  });
}

}  // namespace penstock::stream
