#pragma once

#include "core/connector.h"

namespace penstock {

template <typename Connection>
struct CatalogQueries {
  std::string (*default_space)(Connection& connection, const Endpoint& endpoint);
  Names (*list_spaces)(Connection& connection);
  std::vector<Catalog::Entry> (*list_tables)(Connection& connection, const std::string& space);
  std::vector<Table> (*describe)(Connection& connection, std::span<const TableName> names);
  void (*evict)(Connection& connection, const std::string& token);
};

// What a source and a sink share: one connection, and the catalog seen through it.
template <typename Base, typename Connection, const CatalogQueries<Connection>& kQueries>
class WithCatalog : public Base {
 public:
  WithCatalog(const Endpoint& endpoint, const SessionContext& context, Connection::Role role)
      : endpoint_(endpoint), context_(context), connection_(endpoint, context, role) {}

  std::string default_space() override { return kQueries.default_space(connection_, endpoint_); }
  Names list_spaces() override { return kQueries.list_spaces(connection_); }
  std::vector<Catalog::Entry> list_tables(const std::string& space) override {
    return kQueries.list_tables(connection_, space);
  }
  std::vector<Table> describe(std::span<const TableName> names) override {
    return kQueries.describe(connection_, names);
  }
  void evict(const std::string& token) override { kQueries.evict(connection_, token); }

 protected:
  Endpoint endpoint_;
  const SessionContext& context_;
  Connection connection_;
};

// In PostgreSQL and its relatives.
template <typename Connection>
std::string current_schema(Connection& connection, const Endpoint& endpoint) {
  const std::string chosen = endpoint.option("schema");
  return chosen.empty() ? connection.value("SELECT current_schema()") : chosen;
}

}  // namespace penstock
