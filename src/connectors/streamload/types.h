#pragma once

#include <mysql.h>

#include "connectors/streamload/product.h"
#include "core/types.h"

namespace penstock::streamload {

// A column from its COLUMN_TYPE in information_schema, such as "decimalv3(10, 2)".
Field field_from_catalog(std::string name, std::string_view column_type, const Product& product);
// A column of a query's result, whose stated lengths cannot be trusted.
Field field_from_result(const MYSQL_FIELD& wire, const Product& product);

// A text column whose comment says that it holds hexadecimal digits becomes a binary field.
void read_hex_mark(Field& field);
bool is_varbinary(const Field& field);  // a binary field that is not one of those

// What a described table keeps in the private NativeType::id of its fields.
void set_model(Table& table, Model model);
Model model_of(const Table& table);
void set_auto_increment(Field& field);
bool is_auto_increment(const Field& field);

}  // namespace penstock::streamload
