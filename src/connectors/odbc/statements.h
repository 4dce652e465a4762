#pragma once

#include "connectors/odbc/product.h"
#include "core/connector.h"
#include "sql/dialect.h"

namespace penstock::odbc {

enum class Action : uint8_t { store, remove };

// A statement with markers, and the value that each of them takes.
struct MarkedSql {
  struct Marker {
    size_t row, column;
  };
  std::string sql;
  std::vector<Marker> markers;
};

// The statement that stores or removes `rows` rows of the plan.
MarkedSql statement_for(const Product& product, const Syntax& syntax, const WritePlan& plan, Action action,
                        size_t rows);

}  // namespace penstock::odbc
