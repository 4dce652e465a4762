#pragma once

#include "connectors/gauss/connection.h"

namespace penstock::gauss {

// Text COPY: straight into the table for an insert, and otherwise into a temporary table that is then applied to it.
std::unique_ptr<Writer> make_writer(Connection& connection, const WritePlan& plan);
std::unique_ptr<Writer> make_remover(Connection& connection, const WritePlan& plan);

}  // namespace penstock::gauss
