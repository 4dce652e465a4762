#pragma once

#include "server/api/route.h"

namespace penstock::server {

Json run_json(Store& store, const Json& id);

}  // namespace penstock::server
