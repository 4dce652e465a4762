#pragma once

#include <memory>

#include "core/connector.h"

// StarRocks, Doris and SelectDB: statements and reading over the MySQL protocol, writing by Stream Load.
namespace penstock::streamload {

std::unique_ptr<Source> open_source(const Endpoint& endpoint, const SessionContext& context);
std::unique_ptr<Sink> open_sink(const Endpoint& endpoint, const SessionContext& context);

inline constexpr Connector kConnector = {open_source, open_sink};

}  // namespace penstock::streamload
