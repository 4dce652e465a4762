#pragma once

#include "connectors/postgres/connection.h"

namespace penstock::postgres {

std::vector<Split> plan_splits(Connection& connection, const Scan& scan, const SplitRequest& request,
                               const Notify& notice);

}  // namespace penstock::postgres
