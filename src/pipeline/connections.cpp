#include "pipeline/connections.h"

#include <utility>

#include "pipeline/mistakes.h"
#include "pipeline/url.h"
#include "pipeline/values.h"

namespace penstock {
namespace {

struct ConnectionOptions {
  Endpoint endpoint;
  std::optional<std::string> password;
};

Value<Endpoint> url() {
  return {.shape = {.form = Shape::Form::text, .label = "URL"}, .read = [](const Node& node, Scope& scope) {
            if (node.kind != Node::Kind::scalar)
              throw mistake("a connection is a URL, or a map of 'url' and 'password'");
            return parse_url(bind_url(node.text, scope.resolver(node)), scope.folder);
          }};
}

}  // namespace

Value<Endpoint> connection() {
  using C = ConnectionOptions;
  const Value<C> parts = group<C>(
      "a connection", {option("url", &C::endpoint, url(), "Where the database is.",
                              {.example = "mysql://etl@db1/shop", .required = true}),
                       option("password", &C::password, values::text(), "Used as it is, without percent-decoding.",
                              {.example = "\"${env:SHOP_PASSWORD}\"", .otherwise = "the URL's"})});
  return {.shape = values::either({url().shape, parts.shape}), .read = [parts](const Node& node, Scope& scope) {
            Endpoint endpoint;
            scope.in_secret = true;
            scope.attempt(node, [&] {
              const C options =
                  node.kind == Node::Kind::map ? parts.read(node, scope) : C{.endpoint = url().read(node, scope)};
              endpoint = options.endpoint;
              endpoint.password = options.password.value_or(endpoint.password);
            });
            scope.in_secret = false;
            return endpoint;
          }};
}

Option connections_option() {
  const Value<Endpoint> one = connection();
  return scope_option("connections", {.form = Shape::Form::map, .parts = {one.shape}}, "The databases, by name.",
                      {.example = "{shop: \"mysql://etl@db1/shop\"}"}, [one](const Node& node, Scope& scope) {
                        if (scope.confinement != nullptr) {
                          throw mistake("a pipeline on the server has no 'connections'",
                                        "register a data source, and give its name as the step's 'connection'");
                        }
                        if (node.kind != Node::Kind::map) throw mistake("'connections' takes a map of names and URLs");
                        for (const Node& entry : node.items) {
                          const Endpoint endpoint = one.read(entry, scope);
                          // An entry without a value may be what follows a comma in an unquoted password.
                          if (entry.kind == Node::Kind::null) continue;
                          scope.connections[entry.key] =
                              endpoint.system.empty() ? std::nullopt : std::optional(endpoint);
                        }
                      });
}

Value<std::optional<Endpoint>> connection_name() {
  return {.shape = picked("source", values::name()).shape, .read = [](const Node& node, Scope& scope) {
            const std::string name = values::name().read(node, scope);
            if (scope.confinement != nullptr) {
              const Endpoint endpoint = scope.confinement->source(name);
              scope.dialect = find_dialect(endpoint.system);
              if (scope.dialect == nullptr) throw mistake("the data source " + shown(name) + " is no database");
              return std::optional(endpoint);
            }
            const auto found = scope.connections.find(name);
            if (found != scope.connections.end()) {
              if (found->second) scope.dialect = find_dialect(found->second->system);
              return found->second;
            }
            if (name.contains(':'))
              throw mistake("'connection' takes a name, not a URL", "declare the URL under 'connections'");
            Names known;
            for (const auto& [other, endpoint] : scope.connections) known.push_back(other);
            throw unknown("connection", name, known).hint("declare it under 'connections'");
          }};
}

Endpoint registered_source(const Node& node, Scope& scope, const std::string& system) {
  const std::string hint = "register a data source of the system " + shown(system) + ", and give its name";
  Endpoint endpoint;
  try {
    endpoint = scope.confinement->source(values::verbatim().read(node, scope));
  } catch (const Error&) {
    // Not quoted: it may be the secret itself.
    throw mistake("on the server, " + shown(scope.key) + " names a data source, and this environment has no such one",
                  hint);
  }
  if (endpoint.system != system) throw mistake("the data source " + shown(node.text) + " is no " + system, hint);
  return endpoint;
}

Option system_option() {
  return scope_option("system", values::one_of(system_names()).shape, "The product. It must agree with the connection.",
                      {.example = "mysql", .otherwise = "the connection's", .systems = "database"},
                      [](const Node& node, Scope& scope) {
                        const Dialect& named = require_dialect(values::name().read(node, scope));
                        if (scope.dialect != nullptr && scope.dialect != &named) {
                          throw mistake("'system' is " + std::string(named.system) + ", but the connection is to " +
                                        std::string(scope.dialect->system));
                        }
                        scope.dialect = &named;
                      });
}

}  // namespace penstock
