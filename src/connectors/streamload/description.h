#pragma once

#include "connectors/streamload/types.h"
#include "sql/session.h"

namespace penstock::streamload {

// One table, as the server's answers about it arrive.
struct Description {
  Table table;
  std::optional<Model> model;
  Names key_columns;

  void add_column(const TextRow& row, const Product& product);  // of information_schema.COLUMNS
  void complete_from(std::string_view definition);              // as SHOW CREATE TABLE gives it
  Table finish() &&;
};

}  // namespace penstock::streamload
