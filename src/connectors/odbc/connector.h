#pragma once

#include <memory>

#include "core/connector.h"

// Oracle, SQL Server, Db2 and Db2 for i, through the vendors' drivers and unixODBC.
namespace penstock::odbc {

std::unique_ptr<Source> open_source(const Endpoint& endpoint, const SessionContext& context);
std::unique_ptr<Sink> open_sink(const Endpoint& endpoint, const SessionContext& context);

inline constexpr Connector kConnector = {open_source, open_sink};

}  // namespace penstock::odbc
