#include "connectors/tablestore/values.h"

#include <fmt/format.h>
#include <charconv>

namespace penstock::tablestore {

ValueType stored_type(const Type& type) {
  switch (type.kind) {
    case Kind::boolean:
      return ValueType::boolean;
    case Kind::integer:
      return ValueType::integer;
    case Kind::float32:
    case Kind::float64:
      return ValueType::real;
    case Kind::binary:
      return ValueType::blob;
    default:
      return ValueType::string;
  }
}

const char* type_name(ValueType type) {
  constexpr const char* kNames[] = {"INTEGER", "DOUBLE", "BOOLEAN", "STRING"};
  return type == ValueType::blob ? "BINARY" : kNames[std::to_underlying(type)];
}

Field column_of(std::string name, ValueType type, bool is_key) {
  constexpr Kind kKinds[] = {Kind::integer, Kind::float64, Kind::boolean, Kind::text};
  return {.name = std::move(name),
          .type = Type::of(type == ValueType::blob ? Kind::binary : kKinds[std::to_underlying(type)]),
          .nullable = !is_key,
          .native = {.family = "tablestore", .name = type_name(type)},
          .limits = {.max_bytes = static_cast<int64_t>(is_key ? kMostKeyBytes : kMostValueBytes), .non_finite = false}};
}

CellCodec::CellCodec(Field field)
    : field_(std::move(field)),
      type_(stored_type(field_.type)),
      format_(formatter_for(field_.type.kind)),
      parse_(parser_for(field_.type.kind)) {}

Cell CellCodec::encode(const Column& column, size_t row) {
  const Kind kind = field_.type.kind;
  if (column.layout() == Layout::bytes && kind != Kind::vector) return {field_.name, type_, column.bytes(row)};
  scratch_.clear();
  if (type_ == ValueType::string || kind == Kind::float32) format_(field_.type, column, row, scratch_);
  if (kind == Kind::float32) {
    // A float counts as its shortest decimal form.
    double value = 0;
    std::from_chars(scratch_.data(), scratch_.data() + scratch_.size(), value);
    scratch_.resize(sizeof value);
    store(scratch_.data(), value);
  } else if (type_ != ValueType::string) {
    scratch_.end_at(store(scratch_.room(8), column.get<int64_t>(row)));
    if (type_ == ValueType::boolean) scratch_.resize(1);
  }
  return {field_.name, type_, scratch_.view()};
}

void CellCodec::decode(const Cell& cell, Column& column, size_t row, std::vector<Fault>& faults) {
  const bool is_word = cell.type == ValueType::integer || cell.type == ValueType::real;
  if (is_word && cell.type == type_ && field_.type.kind != Kind::float32)
    return column.set(row, load<int64_t>(cell.payload.data()));
  if (cell.type == ValueType::blob && type_ == ValueType::blob) return column.set_bytes(row, cell.payload);
  std::string spelled;
  if (cell.type == ValueType::integer) spelled = std::to_string(load<int64_t>(cell.payload.data()));
  if (cell.type == ValueType::real) spelled = fmt::format("{}", load<double>(cell.payload.data()));
  if (cell.type == ValueType::boolean) spelled = cell.payload[0] != 0 ? "true" : "false";
  if (const char* problem = parse_(field_.type, spelled.empty() ? cell.payload : spelled, column, row)) {
    column.set_null(row);
    faults.push_back({row, field_.name,
                      fmt::format("this row's value, of type {}, {} (the column is {})", type_name(cell.type), problem,
                                  to_string(field_.type))});
  }
}

}  // namespace penstock::tablestore
