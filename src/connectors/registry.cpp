#include "connectors/registry.h"

#include <algorithm>

#include "all_connectors.h"

namespace penstock {
namespace {

const Connector& connector_named(std::string_view folder) {
  return std::ranges::find(kConnectors, folder, [](const auto& entry) { return entry.first; })->second;
}

const Connector& connector_for(const Endpoint& endpoint) {
  return connector_named(endpoint.options.contains("driver") ? "odbc" : find_dialect(endpoint.system)->connector);
}

}  // namespace

std::unique_ptr<Source> open_source(const Endpoint& endpoint, const SessionContext& context) {
  return connector_for(endpoint).open_source(endpoint, context);
}

std::unique_ptr<Sink> open_sink(const Endpoint& endpoint, const SessionContext& context) {
  return connector_for(endpoint).open_sink(endpoint, context);
}

std::string describe_creation(const Dialect& dialect, const Table& model, const CreateOptions& options) {
  if (const auto describe = connector_named(dialect.connector).describe_creation) return describe(model, options);
  throw Error(ErrorKind::invalid, std::string(dialect.title) + " has no definition that Penstock can print");
}

}  // namespace penstock
