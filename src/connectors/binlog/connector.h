#pragma once

#include <memory>

#include "connectors/mysql/connector.h"

namespace penstock::binlog {

// A MySQL or MariaDB source whose changes can be followed.
std::unique_ptr<Source> open_source(const Endpoint& endpoint, const SessionContext& context);

inline constexpr Connector kConnector = {open_source, mysql::open_sink};

}  // namespace penstock::binlog
