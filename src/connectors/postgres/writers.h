#pragma once

#include "connectors/postgres/connection.h"

namespace penstock::postgres {

// COPY for inserts; for upserts, and where COPY is refused, a statement that takes one binary array a column.
std::unique_ptr<Writer> make_writer(Connection& connection, const WritePlan& plan);

std::unique_ptr<Writer> make_remover(Connection& connection, const WritePlan& plan);

}  // namespace penstock::postgres
