#include "pipeline/field_list.h"

#include <algorithm>
#include <set>

#include "core/strings.h"
#include "pipeline/characters.h"
#include "pipeline/mistakes.h"
#include "pipeline/type_name.h"

namespace penstock {

std::string with_plain_spaces(std::string_view text) {
  std::string plain;
  for (const char c : text) {
    plain += c;
    for (const std::string_view space : {"\u00A0", "\u3000"}) {
      if (plain.ends_with(space)) plain.replace(plain.size() - space.size(), space.size(), " ");
    }
  }
  return plain;
}

std::string_view without_heading(std::string_view text) {
  for (text = trim(text); text.starts_with("//");) {
    const std::string_view line = text.substr(0, text.find('\n'));
    const size_t colon = line.find(':');
    const std::string_view after = colon == std::string_view::npos ? "" : trim(line.substr(colon + 1));
    const bool holds_list = !after.empty() && (line == text || form_of(after) != FieldListForm::text ||
                                               (is_digit(after[0]) && after.contains(',')));
    text = trim(text.substr(holds_list ? colon + 1 : line.size()));
  }
  return text;
}

FieldListForm form_of(std::string_view text) {
  if (text.starts_with('[') || text.starts_with('{')) return FieldListForm::json;
  const bool creates = text.size() > 6 && equals_ignoring_case(text.substr(0, 6), "create") && is_blank(text[6]);
  return creates || text.starts_with("--") || text.starts_with("/*") ? FieldListForm::ddl : FieldListForm::text;
}

std::vector<FieldSpec> to_field_specs(std::vector<ListedField> listed) {
  if (listed.empty()) throw mistake("the field list is empty", "leave it out to take every field");
  const auto indexed = std::ranges::count_if(listed, [](const ListedField& field) { return field.index.has_value(); });
  if (indexed != 0 && indexed != std::ssize(listed))
    throw mistake("give an index to every field of the list, or to none");
  std::ranges::stable_sort(listed, {}, &ListedField::index);

  std::vector<FieldSpec> fields;
  std::set<std::string> names;
  for (const ListedField& field : listed) {
    if (field.name.empty()) throw mistake("a field of the list has no name");
    if (!names.insert(field.name).second) throw mistake("the field " + shown(field.name) + " is listed twice");
    const auto type = parse_type_name(field.type);
    fields.push_back({.name = field.name,
                      .type = type ? type : parse_type_name(field.map_type),
                      .comment = field.comment,
                      .is_key = field.is_key,
                      .type_name = field.type.empty() ? field.map_type : field.type});
  }
  return fields;
}

}  // namespace penstock
