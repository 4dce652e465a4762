#include "connectors/streamload/description.h"

#include <algorithm>

#include "core/strings.h"

namespace penstock::streamload {
namespace {

// From COLUMN_KEY or from a key clause.
std::optional<Model> read_model(std::string_view word) {
  constexpr std::array kWords = {"DUP", "PRI", "UNI", "AGG"};
  const auto* found = std::ranges::find(kWords, word.substr(0, 3));
  return found == kWords.end() ? std::nullopt : std::optional(static_cast<Model>(found - kWords.begin()));
}

std::string_view line_after(std::string_view whole, std::string_view start) {
  const size_t at = whole.find(start);
  if (at == std::string_view::npos) return {};
  whole.remove_prefix(at + start.size());
  return whole.substr(0, whole.find('\n'));
}

}  // namespace

void Description::add_column(const TextRow& row, const Product& product) {
  Field& field = table.fields.emplace_back(field_from_catalog(row[2].value_or(""), row[3].value_or(""), product));
  field.nullable = row[4] == "YES";
  field.has_default = row[5].has_value();
  field.comment = row[7].value_or("");
  read_hex_mark(field);
  if (const auto keyed = read_model(row[6].value_or(""))) {
    model = keyed;
    key_columns.push_back(field.name);
  }
}

// Depending on the release, information_schema leaves out defaults, generated columns or the key.
void Description::complete_from(std::string_view definition) {
  const std::string_view engine = definition.substr(std::min(definition.find("\n) ENGINE"), definition.size()));
  const std::string_view key_clause = engine.empty() ? engine : line_after(engine.substr(1), "\n");
  const bool lacks_key = !model && key_clause.contains(" KEY(");
  if (lacks_key) model = read_model(key_clause);
  for (Field& field : table.fields) {
    const std::string name = enclose(field.name, '`');
    const std::string_view line = line_after(definition, "\n  " + name);
    const std::string_view words = line.substr(0, line.find_first_of("\"'"));
    if (words.contains(" AUTO_INCREMENT")) set_auto_increment(field);
    field.has_default |= words.contains(" DEFAULT ") || is_auto_increment(field);
    field.generated = words.contains(" AS ");
    if (lacks_key && key_clause.contains(name)) key_columns.push_back(field.name);
  }
}

Table Description::finish() && {
  set_model(table, model.value_or(Model::duplicate));
  if (model == Model::primary || model == Model::unique) table.key = key_columns;
  if (!key_columns.empty()) table.indexed = {key_columns.front()};
  // The size on disk is compressed.
  table.bytes = std::max(table.bytes, table.rows * 8 * std::ssize(table.fields));
  return std::move(table);
}

}  // namespace penstock::streamload
