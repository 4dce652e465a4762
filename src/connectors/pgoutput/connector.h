#pragma once

#include <memory>

#include "connectors/postgres/connector.h"

namespace penstock::pgoutput {

// A PostgreSQL source whose changes can be followed.
std::unique_ptr<Source> open_source(const Endpoint& endpoint, const SessionContext& context);

inline constexpr Connector kConnector = {open_source, postgres::open_sink};

}  // namespace penstock::pgoutput
