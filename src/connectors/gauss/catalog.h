#pragma once

#include "connectors/gauss/connection.h"
#include "sql/with_catalog.h"

// These queries use nothing that PostgreSQL gained after its release 9.2.
namespace penstock::gauss {

Names list_spaces(Connection& connection);
std::vector<Catalog::Entry> list_tables(Connection& connection, const std::string& space);
std::vector<Table> describe(Connection& connection, std::span<const TableName> names);
Schema describe_query(Connection& connection, const std::string& query);
void evict(Connection& connection, const std::string& token);

inline constexpr CatalogQueries<Connection> kCatalogQueries = {current_schema, list_spaces, list_tables, describe,
                                                               evict};

template <typename Base>
using WithCatalog = penstock::WithCatalog<Base, Connection, kCatalogQueries>;

}  // namespace penstock::gauss
