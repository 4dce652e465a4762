#pragma once

#include <memory>

#include "core/connector.h"
#include "core/endpoint.h"

namespace penstock::binlog {

// A MySQL or MariaDB source whose changes can be followed.
std::unique_ptr<Source> open_source(const Endpoint& endpoint, const SessionContext& context);

}  // namespace penstock::binlog
