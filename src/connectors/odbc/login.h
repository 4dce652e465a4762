#pragma once

#include <chrono>
#include <functional>

#include "connectors/odbc/handle.h"
#include "core/endpoint.h"

namespace penstock::odbc {

// The connection string for one of the `installed` drivers. It holds the password. No part of the URL can add a
// keyword to it, so a URL cannot name a library, a file or a stored data source.
std::string connection_string(const Product& product, const Endpoint& endpoint, const Names& installed);

struct Disconnect {
  void operator()(SQLHDBC handle) const;
};
using Link = std::unique_ptr<void, Disconnect>;

// `on_socket` is given the socket that the driver has opened, or -1 if that cannot be told.
Link log_in(const Product& product, const Endpoint& endpoint, std::chrono::milliseconds timeout,
            const std::function<void(int)>& on_socket);

}  // namespace penstock::odbc
