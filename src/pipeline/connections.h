#pragma once

#include <optional>

#include "pipeline/option.h"

namespace penstock {

// A URL, or a map of `url` and `password`.
Value<Endpoint> connection();

// The pipeline's `connections`. It leaves them in the scope.
Option connections_option();

// The name of one of them. It makes that connection's dialect the step's.
Value<std::optional<Endpoint>> connection_name();

// On a server: the data source of that system, "key" for one, which a value names in place of a secret.
Endpoint registered_source(const Node& node, Scope& scope, const std::string& system);

// A step's `system`, which must agree with the connection that is declared before it.
Option system_option();

}  // namespace penstock
