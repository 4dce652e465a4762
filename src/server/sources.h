#pragma once

#include <string>

#include "core/endpoint.h"
#include "server/platform.h"

// Registered data sources. A connection is {address, secrets}: the address may be shown to the source's owner, and the
// secrets go nowhere but to a worker.
namespace penstock::server {

// "database", "embedded", "key" or "embedding". Refuses a system that does not exist.
std::string kind_of(const std::string& system);

// Checks a connection as the API takes it. Secrets that it leaves out are those of `stored`, unless they would then go
// to another address.
Json read_connection(const std::string& system, const Json& given, const Json& stored);

Json stored_connection(Platform& platform, int64_t source_id, const std::string& environment);  // or null
void store_connection(Platform& platform, int64_t source_id, const std::string& environment, const Json& connection);
void require_connection(Store& store, const Json& source, const std::string& environment);

// All that a worker needs to reach the source, and what it makes of that.
Json source_for_worker(Platform& platform, int64_t source_id, const std::string& environment);
Endpoint endpoint_of(const Json& source);

}  // namespace penstock::server
