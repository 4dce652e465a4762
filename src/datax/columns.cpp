// What readers and writers do alike with their columns.
#include <fmt/format.h>
#include <algorithm>
#include <map>

#include "core/strings.h"
#include "datax/plugins.h"
#include "pipeline/characters.h"
#include "pipeline/mistakes.h"

namespace penstock::datax {

Names fields_of(const std::vector<Pick>& picks) {
  Names fields;
  for (const Pick& pick : picks) {
    const auto is_it = [&](const std::string& field) { return equals_ignoring_case(field, pick.field); };
    if (!pick.field.empty() && std::ranges::none_of(fields, is_it)) fields.push_back(pick.field);
  }
  return fields;
}

void arrange(Draft& draft, Flow& flow, const std::vector<Pick>& picks, size_t at) {
  Node computed = map_at(at), casts = map_at(at);
  Names kept;
  std::set<std::string> taken;
  for (const Pick& pick : picks) taken.insert(lower(pick.field));
  std::set<std::string> used;
  for (const Pick& pick : picks) {
    std::string name = pick.field;
    if (name.empty() || !used.insert(lower(name)).second) {
      for (name = fmt::format("value_{}", kept.size() + 1); taken.contains(name);) name += '_';
      put(computed, name, pick.field.empty() ? pick.expression : sql_name(pick.field));
      if (!flow.columns.empty()) flow.columns.push_back(name);
    }
    put(casts, name, pick.type);
    kept.push_back(name);
  }
  if (is_given(computed)) put(draft.add_step("compute", "compute", at, flow), "fields", computed);
  if (kept != flow.columns || is_given(casts)) {
    Node& step = draft.add_step("columns", "select", at, flow);
    if (kept != flow.columns) put(step, "keep", list_of(kept, at));
    put(step, "cast", casts);
  }
  flow.columns = kept;
}

Node& add_output(Draft& draft, Flow& flow, Node place, Node fields) {
  if (is_given(fields) && !flow.columns.empty() && fields.items.size() != flow.columns.size()) {
    draft.refuse(fields.at,
                 fmt::format("the writer has {} columns, and the reader {}", fields.items.size(), flow.columns.size()),
                 "they are paired by position");
  }
  const bool by_name = is_given(fields) && std::ranges::equal(fields.items, flow.columns, {}, &Node::text);
  Node& step = draft.add_step("writer", "output", place.at, flow);
  step.items.append_range(place.items);
  if (!by_name) put(step, "mapping", "by_row");
  put(step, "fields", std::move(fields));
  put(step, "time_zone", draft.time_zone.empty() ? "local" : draft.time_zone);
  if (draft.reads_mysql) put(step, "invalid_dates", "null");
  return step;
}

std::string date_pattern(Draft& draft, const Node& pattern) {
  static const std::map<std::string_view, std::string_view> kParts = {
      {"yyyy", "%Y"}, {"yy", "%y"}, {"MM", "%m"}, {"M", "%-m"}, {"dd", "%d"}, {"d", "%-d"}, {"HH", "%H"},
      {"H", "%-H"},   {"mm", "%M"}, {"m", "%-M"}, {"ss", "%S"}, {"s", "%-S"}, {"SSS", "%g"}};
  std::string result;
  bool quoted = false;
  for (std::string_view rest = pattern.text; !rest.empty();) {
    std::string_view run = rest.substr(0, 1);
    if (rest.starts_with("''")) {
      run = rest.substr(0, 2);
      result += '\'';
    } else if (run == "'") {
      quoted = !quoted;
    } else if (quoted || !is_letter(run[0])) {
      result += run == "%" ? "%%" : run;
    } else {
      run = rest.substr(0, rest.find_first_not_of(run[0]));
      if (!kParts.contains(run)) {
        draft.refuse(pattern.at, "Penstock cannot honour " + shown(run) + " in a date format",
                     "use yyyy, MM, dd, HH, mm, ss and SSS");
        break;
      }
      result += kParts.at(run);
    }
    rest.remove_prefix(run.size());
  }
  return result;
}

std::string constant(const Section& column, const std::string& type, const Node& date_format) {
  const Node value = column["value"];
  std::string text = sql_text(value.text);
  if (type == "long" || type == "int") {
    const std::string_view digits = std::string_view(value.text).substr(value.text.starts_with('-') ? 1 : 0);
    if (!is_digits(digits) && !value.text.contains('$'))
      column.draft.refuse(value.at, shown(value.text) + " is not a whole number");
    return "CAST(" + text + " AS BIGINT)";
  }
  if (type == "double") return "CAST(" + text + " AS DOUBLE)";
  if (type == "bool" || type == "boolean") return column.flag("value") ? "true" : "false";
  if (type != "date") return text;  // which is as good as bytes to a binary column
  return is_given(date_format)
             ? fmt::format("strptime({}, {})", text, sql_text(date_pattern(column.draft, date_format)))
             : "CAST(" + text + " AS TIMESTAMP)";
}

}  // namespace penstock::datax
