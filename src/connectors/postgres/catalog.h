#pragma once

#include "connectors/postgres/connection.h"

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

// What a source and a sink share: one connection, and the catalog seen through it.
template <typename Base>
class WithCatalog : public Base {
 public:
  WithCatalog(const Endpoint& endpoint, const SessionContext& context, Connection::Role role)
      : endpoint_(endpoint), context_(context), connection_(endpoint, context, role) {}

  std::string default_space() override {
    const std::string chosen = endpoint_.option("schema");
    return chosen.empty() ? connection_.value("SELECT current_schema()") : chosen;
  }
  Names list_spaces() override { return postgres::list_spaces(connection_); }
  std::vector<Catalog::Entry> list_tables(const std::string& space) override {
    return postgres::list_tables(connection_, space);
  }
  std::vector<Table> describe(std::span<const TableName> names) override {
    return postgres::describe(connection_, names);
  }
  void evict(const std::string& token) override { postgres::evict(connection_, token); }

 protected:
  Endpoint endpoint_;
  const SessionContext& context_;
  Connection connection_;
};

}  // namespace penstock::postgres
