#pragma once

#include <optional>

#include "connectors/tablestore/plain_buffer.h"
#include "core/batch.h"
#include "core/value_text.h"

// Tablestore has five types. A value of any other is kept as its exact text.
namespace penstock::tablestore {

inline constexpr size_t kMostKeyBytes = 1024, kMostValueBytes = size_t{2} << 20;

ValueType stored_type(const Type& type);
const char* type_name(ValueType type);
Field column_of(std::string name, ValueType type, bool is_key);

// Between one field's column and its cells.
class CellCodec {
 public:
  explicit CellCodec(Field field);

  [[nodiscard]] const std::string& name() const { return field_.name; }
  // Of a row that is not NULL. It is valid until the next call.
  Cell encode(const Column& column, size_t row);
  // A value that the field cannot hold becomes NULL and a fault.
  void decode(const Cell& cell, Column& column, size_t row, std::vector<Fault>& faults);

 private:
  Field field_;
  ValueType type_;
  Formatter format_;
  Parser parse_;
  Buffer scratch_;
};

}  // namespace penstock::tablestore
