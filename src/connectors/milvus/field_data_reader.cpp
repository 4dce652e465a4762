#include <algorithm>

#include "connectors/milvus/field_data.h"
#include "core/members.h"
#include "core/vectors.h"

namespace penstock::milvus {
namespace {

using proto::FieldData;

constexpr int kValues = proto::LongArray::data;

// Each of these resets `column` to the values, and returns how many there are.

size_t read_strings(const std::vector<std::string_view>& values, Column& column) {
  column.reset(Layout::bytes, values.size());
  for (size_t row = 0; row < values.size(); ++row) column.set_bytes(row, values[row]);
  return values.size();
}

std::vector<std::string_view> cut(const std::vector<std::string_view>& runs, size_t size) {
  std::vector<std::string_view> pieces;
  for (const std::string_view run : runs) {
    if (size == 0 || run.size() % size != 0) throw_malformed();
    for (size_t at = 0; at < run.size(); at += size) pieces.push_back(run.substr(at, size));
  }
  return pieces;
}

template <typename Float>
size_t read_floats(const Message& array, Column& column) {
  const auto values = cut(array.all_bytes(kValues), sizeof(Float));
  column.reset(Layout::word, values.size());
  for (size_t row = 0; row < values.size(); ++row) column.set<double>(row, load<Float>(values[row].data()));
  return values.size();
}

size_t read_scalars(int type, const Message& scalars, Column& column) {
  const Message array = scalars.message(slot_of(type));
  if (type == DataType::Float) return read_floats<float>(array, column);
  if (type == DataType::Double) return read_floats<double>(array, column);
  if (type == DataType::VarChar || type == DataType::JSON) return read_strings(array.all_bytes(kValues), column);
  const std::vector<int64_t> values = array.numbers(kValues);
  column.reset(Layout::word, values.size());
  for (size_t row = 0; row < values.size(); ++row) column.set(row, values[row]);
  return values.size();
}

size_t read_arrays(const FieldSchema& field, const Message& scalars, Column& column) {
  const Type type = field.to_field({}).members.front().type;
  const auto arrays = scalars.message(proto::ScalarField::array_data).all_bytes(kValues);
  column.reset(Layout::bytes, arrays.size());
  Column elements;
  for (size_t row = 0; row < arrays.size(); ++row) {
    const size_t count = read_scalars(field.type.element, Message(arrays[row]), elements);
    column.heap().push('[');
    for (size_t i = 0; i < count; ++i) {
      if (i != 0) column.heap().push(',');
      append_json_value(type, elements, i, column.heap());
    }
    column.heap().push(']');
    column.end_bytes(row);
  }
  return arrays.size();
}

size_t read_vectors(const FieldSchema& field, const Message& vectors, Column& column) {
  const int type = field.type.type;
  if (type == DataType::SparseFloatVector) {
    const auto rows = vectors.message(slot_of(type)).all_bytes(kValues);
    if (std::ranges::any_of(rows, [](std::string_view row) { return row.size() % 8 != 0; })) throw_malformed();
    return read_strings(rows, column);
  }
  const auto runs = type == DataType::FloatVector ? vectors.message(slot_of(type)).all_bytes(kValues)
                                                  : vectors.all_bytes(slot_of(type));
  return read_strings(cut(runs, packed_size(field.to_field({}).type.element, field.type.dimension)), column);
}

size_t read_values(const FieldSchema& field, const Message& data, Column& column) {
  if (field.type.is_vector()) return read_vectors(field, data.message(FieldData::vectors), column);
  const Message scalars = data.message(FieldData::scalars);
  return field.type.type == DataType::Array ? read_arrays(field, scalars, column)
                                            : read_scalars(field.type.type, scalars, column);
}

}  // namespace

// A NULL has a placeholder among the values of a scalar field, and none among vectors.
size_t read_field_data(const FieldSchema& field, const Message& data, Column& column) {
  const size_t count = read_values(field, data, column);
  const std::vector<int64_t> valid = data.numbers(FieldData::valid_data);
  const auto nulls = static_cast<size_t>(std::ranges::count(valid, 0));
  if (nulls == 0) return count;
  if (count != valid.size() && count + nulls != valid.size()) throw_malformed();
  const Column values = std::move(column);
  column = {};
  column.reset(values.layout(), valid.size());
  for (size_t row = 0, next = 0; row < valid.size(); ++row) {
    valid[row] != 0 ? column.copy_rows(row, values, next, next + 1) : column.set_null(row);
    next += valid[row] != 0 || count == valid.size() ? 1 : 0;
  }
  return valid.size();
}

}  // namespace penstock::milvus
