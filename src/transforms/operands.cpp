#include "transforms/operands.h"

#include "connectors/duckdb/arrow_bridge.h"
#include "core/cast.h"
#include "core/value_check.h"

namespace penstock::transforms {

Columns columns_of(const Batch& batch) {
  Columns columns;
  for (const Column& column : batch.columns) columns.push_back(&column);
  return columns;
}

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
  faults.append_range(duckdb::ArrowExport(fields_, picked_, 0, rows).faults());
  return picked_;
}

}  // namespace penstock::transforms
