#pragma once

#include <memory>

#include "core/connector.h"
#include "core/endpoint.h"

namespace penstock::gauss {

std::unique_ptr<Source> open_source(const Endpoint& endpoint, const SessionContext& context);
std::unique_ptr<Sink> open_sink(const Endpoint& endpoint, const SessionContext& context);

inline constexpr Connector kConnector = {open_source, open_sink};

}  // namespace penstock::gauss
