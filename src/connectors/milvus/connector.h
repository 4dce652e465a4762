#pragma once

#include <memory>

#include "core/connector.h"

// Beside the URL's, an endpoint has the options `partition` and, if a missing one may be made, `create_partition`.
namespace penstock::milvus {

std::unique_ptr<Source> open_source(const Endpoint& endpoint, const SessionContext& context);
std::unique_ptr<Sink> open_sink(const Endpoint& endpoint, const SessionContext& context);

// What Sink::create would make on a recent server, for people to read.
std::string definition(const Table& model, const CreateOptions& options);

inline constexpr Connector kConnector = {open_source, open_sink, definition};

}  // namespace penstock::milvus
