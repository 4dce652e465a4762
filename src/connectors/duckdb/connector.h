#pragma once

#include <memory>

#include "core/connector.h"
#include "core/endpoint.h"

namespace penstock::duckdb {

// A source needs the file to exist. A sink makes a missing file when it first writes.
std::unique_ptr<Source> open_source(const Endpoint& endpoint, const SessionContext& context);
std::unique_ptr<Sink> open_sink(const Endpoint& endpoint, const SessionContext& context);

// An empty database that reaches no file, for a query that makes its own rows.
std::unique_ptr<Source> open_empty_source(const SessionContext& context);

inline constexpr Connector kConnector = {open_source, open_sink};

}  // namespace penstock::duckdb
