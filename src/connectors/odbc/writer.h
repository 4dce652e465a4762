#pragma once

#include "connectors/odbc/connection.h"
#include "connectors/odbc/statements.h"

namespace penstock::odbc {

std::unique_ptr<Writer> make_writer(Connection& connection, const WritePlan& plan, Action action);

}  // namespace penstock::odbc
