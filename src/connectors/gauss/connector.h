#pragma once

#include <memory>

#include "core/connector.h"
#include "core/endpoint.h"
#include "sql/open_log.h"

namespace penstock::gauss {

std::unique_ptr<Source> open_source(const Endpoint& endpoint, const SessionContext& context);
std::unique_ptr<Source> open_source_with_log(const Endpoint& endpoint, const SessionContext& context, OpenLog open_log);
std::unique_ptr<Sink> open_sink(const Endpoint& endpoint, const SessionContext& context);

}  // namespace penstock::gauss
