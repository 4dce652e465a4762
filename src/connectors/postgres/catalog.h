#pragma once

#include "connectors/postgres/connection.h"
#include "sql/with_catalog.h"

namespace penstock::postgres {

Names list_spaces(Connection& connection);
std::vector<Catalog::Entry> list_tables(Connection& connection, const std::string& space);
std::vector<Table> describe(Connection& connection, std::span<const TableName> names);
Schema describe_query(Connection& connection, const std::string& query);
Field describe_type(Connection& connection, uint32_t oid, int modifier);  // a field without a name
void evict(Connection& connection, const std::string& token);

// "'\"schema\".\"table\"'::regclass"
inline std::string regclass(const Syntax& syntax, const TableName& table) {
  return syntax.text(syntax.name(table)) + "::regclass";
}

inline constexpr CatalogQueries<Connection> kCatalogQueries = {current_schema, list_spaces, list_tables, describe,
                                                               evict};

template <typename Base>
using WithCatalog = penstock::WithCatalog<Base, Connection, kCatalogQueries>;

}  // namespace penstock::postgres
