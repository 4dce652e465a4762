#include "transforms/opaque.h"

#include <fmt/format.h>

#include "core/cast.h"

namespace penstock::transforms {
namespace {

// 1.50 and 1.5 are one number.
std::string_view shortest(std::string_view number) {
  if (number.contains('.')) {
    number = number.substr(0, number.find_last_not_of('0') + 1);
    if (number.ends_with('.')) number.remove_suffix(1);
  }
  return number == "-0" ? "0" : number;
}

Kind opaque_kind(Kind kind) {
  if (kind == Kind::float32 || kind == Kind::float64) return Kind::float64;  // so that 0 equals -0
  switch (layout_of(kind)) {
    case Layout::word:
      return Kind::integer;
    case Layout::wide:
      return Kind::uuid;
    default:
      return Kind::binary;
  }
}

}  // namespace

Field OpaqueKey::field(size_t number) const {
  return {.name = fmt::format("_penstock_key{}", number), .type = Type::of(opaque_kind(as_.type.kind))};
}

const Column& OpaqueKey::convert(Batch& batch) {
  if (same_storage(from_, as_.type)) return batch.columns[column_];
  converted_.reset(layout_of(as_.type.kind), batch.rows);
  cast_column(from_, batch.columns[column_], batch.rows, as_, converted_, batch.faults);
  return converted_;
}

const Column& OpaqueKey::bits(Batch& batch) {
  const Column& converted = convert(batch);
  if (as_.type.kind != Kind::number) return converted;
  const size_t rows = batch.rows;
  trimmed_.reset(Layout::bytes, rows);
  for (size_t row = 0; row < rows; ++row) {
    converted.is_null(row) ? trimmed_.set_null(row) : trimmed_.set_bytes(row, shortest(converted.bytes(row)));
  }
  return trimmed_;
}

std::vector<OpaqueKey> opaque_keys(const Schema& fields, std::span<const size_t> columns) {
  std::vector<OpaqueKey> keys;
  for (const size_t index : columns) keys.emplace_back(index, fields[index].type, fields[index]);
  return keys;
}

}  // namespace penstock::transforms
