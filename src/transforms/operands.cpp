#include "transforms/operands.h"

#include <fmt/format.h>

#include "connectors/duckdb/bridge.h"
#include "core/cast.h"
#include "core/strings.h"
#include "core/value_check.h"

namespace penstock::transforms {
namespace {

// Some of DuckDB's JSON functions recurse without a limit.
constexpr size_t kDeepestJson = 1000;

bool is_deep_json(std::string_view text) {
  if (text.size() <= 2 * kDeepestJson || !(trim(text).starts_with('[') || trim(text).starts_with('{'))) return false;
  size_t depth = 0;
  bool is_quoted = false;
  for (size_t at = 0; at < text.size() && depth <= kDeepestJson; at += text[at] == '\\' ? 2 : 1) {
    if (text[at] == '"') is_quoted = !is_quoted;
    if (is_quoted) continue;
    if (text[at] == '[' || text[at] == '{') ++depth;
    if ((text[at] == ']' || text[at] == '}') && depth != 0) --depth;
  }
  return depth > kDeepestJson;
}

void reject_deep_json(const Column& column, size_t rows, const std::string& name, std::vector<Fault>& faults) {
  for (size_t row = 0; row < rows; ++row) {
    if (is_deep_json(column.bytes(row)))
      faults.push_back({row, name, fmt::format("SQL takes no JSON that is nested more than {} deep", kDeepestJson)});
  }
}

}  // namespace

Operands::Operands(const Query::Source& source)
    : source_(source), fields_(source.fields()), converted_(fields_.size()), picked_(fields_.size()) {}

std::span<const Column* const> Operands::pick(const Columns& input, size_t rows, std::vector<Fault>& faults) {
  if (source_.operands.empty()) {
    converted_[0].reset(Layout::word, rows);
    for (size_t row = 0; row < rows; ++row) converted_[0].set_null(row);
    picked_[0] = converted_.data();
  }
  for (size_t i = 0; i < source_.operands.size(); ++i) {
    const auto& [index, type, field] = source_.operands[i];
    picked_[i] = input[index];
    if (source_.may_parse_json && (type.kind == Kind::json || type.kind == Kind::text))
      reject_deep_json(*input[index], rows, field.name, faults);
    if (type.kind == field.type.kind) continue;
    const size_t known = faults.size();
    converted_[i].reset(layout_of(field.type.kind), rows);
    cast_column(type, *input[index], rows, field, converted_[i], faults);
    check_column(type, converted_[i], rows, field, faults);
    for (Fault& fault : std::span(faults).subspan(known)) {
      fault.reason += "; a select step can cast the field to the decimal type that SQL should see";
    }
    picked_[i] = &converted_[i];
  }
  faults.append_range(duckdb::unfit_values(fields_, picked_, 0, rows));
  return picked_;
}

}  // namespace penstock::transforms
