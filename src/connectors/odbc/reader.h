#pragma once

#include "core/connector.h"

namespace penstock::odbc {

std::unique_ptr<Reader> make_reader(const Endpoint& endpoint, const SessionContext& context, Consistency consistency);

}  // namespace penstock::odbc
