#pragma once

#include <memory>

#include "core/connector.h"

// An endpoint's database is the instance, its user the access key's id, and its password SECRET or SECRET:STS_TOKEN.
namespace penstock::tablestore {

std::unique_ptr<Source> open_source(const Endpoint& endpoint, const SessionContext& context);
std::unique_ptr<Sink> open_sink(const Endpoint& endpoint, const SessionContext& context);

// What Sink::create would make, for people to read.
std::string definition(const Table& model, const CreateOptions& options);

inline constexpr Connector kConnector = {open_source, open_sink, definition};

}  // namespace penstock::tablestore
