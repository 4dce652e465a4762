#pragma once

#include "connectors/mysql/connection.h"

namespace penstock::mysql {

std::vector<Split> plan_splits(Connection& connection, const Scan& scan, SplitRequest request, const Notify& notice);

}  // namespace penstock::mysql
