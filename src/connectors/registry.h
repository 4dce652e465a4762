#pragma once

#include <memory>

#include "core/connector.h"
#include "core/endpoint.h"
#include "sql/dialect.h"

namespace penstock {

// These connect at once. `context` outlives the result.
std::unique_ptr<Source> open_source(const Endpoint& endpoint, const SessionContext& context);
std::unique_ptr<Sink> open_sink(const Endpoint& endpoint, const SessionContext& context);

// For a product without CREATE TABLE: what Sink::create would make, for people to read.
std::string describe_creation(const Dialect& dialect, const Table& model, const CreateOptions& options);

}  // namespace penstock
