#pragma once

#include "connectors/mysql/connection.h"
#include "sql/with_catalog.h"

namespace penstock::mysql {

Names list_spaces(Connection& connection);
std::vector<Catalog::Entry> list_tables(Connection& connection, const std::string& space);
std::vector<Table> describe(Connection& connection, std::span<const TableName> names);
void evict(Connection& connection, const std::string& token);

inline std::string default_space(Connection& /*connection*/, const Endpoint& endpoint) { return endpoint.database; }

inline constexpr CatalogQueries<Connection> kCatalogQueries = {default_space, list_spaces, list_tables, describe,
                                                               evict};

template <typename Base>
using WithCatalog = penstock::WithCatalog<Base, Connection, kCatalogQueries>;

}  // namespace penstock::mysql
