#pragma once

#include <memory>

#include "core/connector.h"
#include "core/endpoint.h"

namespace penstock {

// These connect at once. `context` outlives the result.
std::unique_ptr<Source> open_source(const Endpoint& endpoint, const SessionContext& context);
std::unique_ptr<Sink> open_sink(const Endpoint& endpoint, const SessionContext& context);

}  // namespace penstock
