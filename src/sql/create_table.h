#pragma once

#include <functional>
#include <optional>
#include <string>

#include "core/create_options.h"
#include "sql/dialect.h"

// CREATE TABLE for every dialect, without a connection.
namespace penstock {

// What only a connected target can tell. Left as they are, they assume a current release with default settings.
struct ServerFacts {
  std::function<bool(const std::string&)> has_collation;
  std::function<bool(const std::string&)> has_type;  // one that a source of the same family has
  bool lengths_are_bytes = false;                    // in a product that usually counts characters
  size_t backends = 0;                               // those alive; 0 if unknown
};

struct TableDefinition {
  Names statements;  // CREATE TABLE, then any COMMENT statements; without closing semicolons
  Names notices;     // what the user would not expect of the table
  Names reasoning;   // how its numbers came about

  [[nodiscard]] std::string script() const;  // with the reasoning as comments
};

// A table that holds the fields of `model` without loss. With `staged_as` it gets that name, and lacks its key where
// the product builds one faster afterwards. Throws if the product can have no such table.
TableDefinition create_table(const Dialect& dialect, const Table& model, const CreateOptions& options,
                             const ServerFacts& server = {}, const std::optional<TableName>& staged_as = {});

// ALTER TABLE ... ADD COLUMN for a nullable column that holds the field, then any COMMENT statement.
TableDefinition add_column_to(const Dialect& dialect, const TableName& table, const Field& field,
                              const ServerFacts& server = {});

// Whether the column was created to hold bytes as hexadecimal text, as its comment says.
bool holds_hex(const Field& field);

}  // namespace penstock
