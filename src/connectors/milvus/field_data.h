#pragma once

#include "connectors/milvus/schema.h"
#include "core/batch.h"

// A column as the message FieldData, and back.
namespace penstock::milvus {

// Adds the fields of the message for rows [begin, end), whose values have passed the checks of the field's Field.
void write_field_data(const FieldSchema& field, const Column& column, size_t begin, size_t end, Request& request);

// Resets `column` to the values of the message, and returns how many there are.
size_t read_field_data(const FieldSchema& field, const Message& data, Column& column);

// Where ScalarField or VectorField keeps the values of a type.
int slot_of(int data_type);

}  // namespace penstock::milvus
