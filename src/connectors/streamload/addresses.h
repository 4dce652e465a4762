#pragma once

#include <vector>

#include "core/endpoint.h"

namespace penstock::streamload {

// Each of these is the endpoint with another host, port and TLS mode.
std::vector<Endpoint> sql_frontends(const Endpoint& endpoint);
std::vector<Endpoint> http_frontends(const Endpoint& endpoint);
std::vector<Endpoint> http_backends(const Endpoint& endpoint);  // those that the URL names

// What HTTP to that host has to use.
SslMode http_ssl_mode(const Endpoint& endpoint, const std::string& host);

}  // namespace penstock::streamload
