#include <algorithm>
#include <utility>

#include "connectors/milvus/field_data.h"
#include "core/nested_text.h"
#include "core/value_text.h"

namespace penstock::milvus {
namespace {

using proto::FieldData;
using proto::ScalarField;
using proto::VectorField;

constexpr int kValues = proto::LongArray::data;  // the same in every kind of array

// The values that are not NULL: a request has no placeholders.
struct Values {
  const Column& column;
  size_t begin, end;
  Request& request;

  template <typename Visit>
  void each(Visit visit) const {
    for (size_t row = begin; row < end; ++row) {
      if (!column.is_null(row)) visit(row);
    }
  }

  template <typename Write>
  void packed(Write write) const {
    request.nested(kValues, [&] {
      char* next = request.out().room((end - begin) * kMaxVarint);
      each([&](size_t row) { next = write(next, row); });
      request.out().end_at(next);
    });
  }

  void strings() const {
    each([this](size_t row) { request.bytes(kValues, column.bytes(row)); });
  }

  void scalars(int type) const {
    request.nested(slot_of(type), [&] {
      if (type == DataType::Float) {
        packed([this](char* out, size_t row) { return store(out, static_cast<float>(column.get<double>(row))); });
      } else if (type == DataType::Double) {
        packed([this](char* out, size_t row) { return store(out, column.get<double>(row)); });
      } else if (column.layout() == Layout::word) {
        packed([this](char* out, size_t row) { return write_varint(out, column.get<uint64_t>(row)); });
      } else {
        strings();
      }
    });
  }

  void arrays(const FieldSchema& field) const {
    const Type type = field.to_field({}).members.front().type;
    const Parser parse = parser_for(type.kind);
    NestedText text;
    Column elements;
    request.nested(ScalarField::array_data, [&] {
      each([&](size_t row) {
        text.read_array(column.bytes(row));
        const size_t count = text.members().size();
        elements.reset(layout_of(type.kind), count);
        for (size_t i = 0; i < count; ++i) parse(type, text.members()[i].value(), elements, i);
        request.nested(kValues, [&] { Values{elements, 0, count, request}.scalars(field.type.element); });
      });
      request.number(proto::ArrayArray::element_type, field.type.element);
    });
  }

  void sparse_vectors() const {
    constexpr size_t kEntry = 8;
    size_t dimension = 0;
    each([&](size_t row) {
      const std::string_view entries = column.bytes(row);
      if (!entries.empty())
        dimension = std::max(dimension, size_t{load<uint32_t>(&entries[entries.size() - kEntry])} + 1);
    });
    request.number(VectorField::dim, dimension).nested(VectorField::sparse_float_vector, [&] {
      strings();
      request.number(proto::SparseFloatArray::dim, dimension);
    });
  }

  void dense_vectors(const FieldType& type) const {
    const auto end_to_end = [this] { each([this](size_t row) { request.out().append(column.bytes(row)); }); };
    request.out().room(column.bytes(begin, end).size() + 4 * kMaxVarint);
    request.number(VectorField::dim, type.dimension).nested(slot_of(type.type), [&] {
      type.type == DataType::FloatVector ? request.nested(kValues, end_to_end) : end_to_end();
    });
  }

  void validity() const {
    request.nested(FieldData::valid_data, [this] {
      for (size_t row = begin; row < end; ++row) request.out().push(column.is_null(row) ? 0 : 1);
    });
  }
};

}  // namespace

int slot_of(int data_type) {
  switch (data_type) {
    case DataType::Bool:
      return ScalarField::bool_data;
    case DataType::Int64:
      return ScalarField::long_data;
    case DataType::Float:
      return ScalarField::float_data;
    case DataType::Double:
      return ScalarField::double_data;
    case DataType::VarChar:
      return ScalarField::string_data;
    case DataType::Array:
      return ScalarField::array_data;
    case DataType::JSON:
      return ScalarField::json_data;
    case DataType::FloatVector:
      return VectorField::float_vector;
    case DataType::BinaryVector:
      return VectorField::binary_vector;
    case DataType::Float16Vector:
      return VectorField::float16_vector;
    case DataType::BFloat16Vector:
      return VectorField::bfloat16_vector;
    case DataType::SparseFloatVector:
      return VectorField::sparse_float_vector;
    case DataType::Int8Vector:
      return VectorField::int8_vector;
    default:
      return ScalarField::int_data;
  }
}

void write_field_data(const FieldSchema& field, const Column& column, size_t begin, size_t end, Request& request) {
  const Values values{column, begin, end, request};
  const FieldType& type = field.type;
  request.number(FieldData::type, type.type).bytes(FieldData::field_name, field.name);
  request.nested(type.is_vector() ? FieldData::vectors : FieldData::scalars, [&] {
    if (type.type == DataType::Array) return values.arrays(field);
    if (type.type == DataType::SparseFloatVector) return values.sparse_vectors();
    type.is_vector() ? values.dense_vectors(type) : values.scalars(type.type);
  });
  request.number(FieldData::is_dynamic, field.is_dynamic() ? 1 : 0);
  if (field.nullable || field.has_default) values.validity();
}

}  // namespace penstock::milvus
