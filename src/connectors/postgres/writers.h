#pragma once

#include "connectors/postgres/connection.h"

namespace penstock::postgres {

// COPY for inserts; for upserts, and where COPY is refused, a statement that takes one binary array a column.
std::unique_ptr<Writer> make_writer(Connection& connection, const WritePlan& plan);

// Writes the rows of a table that has the plan's fields, and that many rows.
void merge_rows(Connection& connection, const WritePlan& plan, const TableName& work, int64_t rows);

std::unique_ptr<Writer> make_remover(Connection& connection, const WritePlan& plan);

}  // namespace penstock::postgres
